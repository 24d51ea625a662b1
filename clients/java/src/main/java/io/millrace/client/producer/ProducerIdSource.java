package io.millrace.client.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.InitProducerResponse;
import io.millrace.v1.RecordServiceGrpc;
import org.jspecify.annotations.Nullable;

/** Supplies the producer id and epoch in which a partition starts a new sequence. Runs on the client's loop. */
final class ProducerIdSource {
    private final ClusterClient link;
    private final Runnable onGiven;
    private @Nullable ProducerIdAndEpoch current;
    private @Nullable CallFailure lastFailure;
    private boolean isAsking;

    ProducerIdSource(ClusterClient link, ProducerSettings settings, Runnable onGiven) {
        this.link = link;
        this.onGiven = onGiven;
        this.current = settings.isIdempotent() ? null : ProducerIdAndEpoch.NONE;
    }

    /** Null while InitProducer is in flight; the first call sends it. */
    @Nullable
    ProducerIdAndEpoch current() {
        if (current == null && !isAsking) {
            isAsking = true;
            link.call(RecordServiceGrpc.getInitProducerMethod(), InitProducerRequest.getDefaultInstance())
                    .whenComplete(this::onAnswer);
        }
        return current;
    }

    @Nullable
    CallFailure lastFailure() {
        return lastFailure;
    }

    /** A transaction's epoch comes from its coordinator. */
    void set(ProducerIdAndEpoch epoch) {
        current = epoch;
    }

    /** Bumps the epoch if {@code used} is still current, since a partition has already seen sequence 0 in it. */
    void retire(ProducerIdAndEpoch used) {
        if (used.equals(current) && !used.equals(ProducerIdAndEpoch.NONE)) {
            current = used.epoch() == Short.MAX_VALUE
                    ? null
                    : new ProducerIdAndEpoch(used.id(), (short) (used.epoch() + 1));
        }
    }

    private void onAnswer(InitProducerResponse reply, @Nullable Throwable failure) {
        if (failure == null) {
            isAsking = false;
            lastFailure = null;
            current = new ProducerIdAndEpoch(reply.getId(), (short) reply.getEpoch());
            link.post(onGiven);
        } else if (!link.isClosed()) {
            lastFailure = new CallFailure(
                    ClientFutures.errorNameOf(failure),
                    "No producer id was given: " + ClientFutures.unwrap(failure).getMessage(),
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
