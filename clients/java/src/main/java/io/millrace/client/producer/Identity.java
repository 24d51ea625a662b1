package io.millrace.client.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Failure;
import io.millrace.client.internal.Futures;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.InitProducerResponse;
import io.millrace.v1.RecordServiceGrpc;
import org.jspecify.annotations.Nullable;

/** The id and epoch that a producer starts sequences in. Runs on the client's loop. */
final class Identity {
    private final ClusterLink link;
    private final Runnable onGiven;
    private @Nullable ProducerEpoch current;
    private @Nullable Failure lastFailure;
    private boolean isAsking;

    Identity(ClusterLink link, ProducerSettings settings, Runnable onGiven) {
        this.link = link;
        this.onGiven = onGiven;
        this.current = settings.isIdempotent() ? null : ProducerEpoch.NONE;
    }

    /** Null while the cluster is being asked for an id. */
    @Nullable
    ProducerEpoch current() {
        if (current == null && !isAsking) {
            isAsking = true;
            link.call(RecordServiceGrpc.getInitProducerMethod(), InitProducerRequest.getDefaultInstance())
                    .whenComplete(this::onAnswer);
        }
        return current;
    }

    @Nullable
    Failure lastFailure() {
        return lastFailure;
    }

    /** A transaction's epoch comes from its coordinator. */
    void set(ProducerEpoch epoch) {
        current = epoch;
    }

    /** Makes sure that this epoch is not given out again, since a partition has already seen its sequence 0. */
    void retire(ProducerEpoch used) {
        if (used.equals(current) && !used.equals(ProducerEpoch.NONE)) {
            current = used.epoch() == Short.MAX_VALUE ? null : new ProducerEpoch(used.id(), (short) (used.epoch() + 1));
        }
    }

    private void onAnswer(InitProducerResponse reply, @Nullable Throwable failure) {
        if (failure == null) {
            isAsking = false;
            lastFailure = null;
            current = new ProducerEpoch(reply.getId(), (short) reply.getEpoch());
            link.post(onGiven);
        } else if (!link.isClosed()) {
            lastFailure = new Failure(
                    Futures.errorNameOf(failure),
                    "No producer id was given: " + Futures.unwrap(failure).getMessage(),
                    true,
                    false);
            link.loop()
                    .schedule(
                            () -> {
                                isAsking = false;
                                onGiven.run();
                            },
                            link.settings().retryBackoffMs(),
                            MILLISECONDS);
        }
    }
}
