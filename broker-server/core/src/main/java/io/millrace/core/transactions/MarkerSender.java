package io.millrace.core.transactions;

import io.millrace.common.ErrorCode;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Writes a decided transaction's marker to each of its partitions, retrying without limit. */
final class MarkerSender {
    private static final long FIRST_RETRY_MS = 10;
    private static final long MAX_RETRY_MS = 250;
    private static final long MAX_DELAY_MS = 2000;

    private record DelayedCall(Runnable call, Runnable refusal) {}

    private final CoordinatorLog log;
    private final MarkerChannel channel;
    private final TransactionMetadata transaction;
    private final Runnable onComplete;
    private final DeadlineTimer delayTimeout;
    private final List<DelayedCall> delayed = new ArrayList<>(1);
    private int markersLeft;

    MarkerSender(CoordinatorLog log, MarkerChannel channel, TransactionMetadata transaction, Runnable onComplete) {
        this.log = log;
        this.channel = channel;
        this.transaction = transaction;
        this.onComplete = onComplete;
        this.delayTimeout = log.timer(() -> release(DelayedCall::refusal));
    }

    void start() {
        markersLeft = transaction.partitions().size() + 1;
        transaction.partitions().forEach(partition -> send(partition, FIRST_RETRY_MS));
        onMarkerWritten();
    }

    /** Runs {@code call} once all markers are written, or {@code refusal} if that takes too long. */
    void delay(Runnable call, Runnable refusal) {
        delayed.add(new DelayedCall(call, refusal));
        if (!delayTimeout.isSet()) {
            delayTimeout.set(MAX_DELAY_MS);
        }
    }

    private void send(PartitionId id, long retryMs) {
        Partition partition = log.image().partition(id);
        if (partition == null) {
            onMarkerWritten(); // Its topic was deleted.
            return;
        }
        channel.send(
                id, partition, transaction.markerProducer(), transaction.state().hasDecided(true), outcome -> {
                    // A log that has a later epoch of the producer holds no open transaction of this epoch.
                    if (outcome.isOk() || outcome.error() == ErrorCode.INVALID_PRODUCER_EPOCH) {
                        log.runIfOpen(this::onMarkerWritten);
                    } else {
                        log.timer(() -> send(id, Math.min(2 * retryMs, MAX_RETRY_MS)))
                                .set(retryMs);
                    }
                });
    }

    private void onMarkerWritten() {
        if (--markersLeft == 0) {
            delayTimeout.cancel();
            onComplete.run();
            release(DelayedCall::call);
        }
    }

    private void release(Function<DelayedCall, Runnable> action) {
        List<DelayedCall> released = List.copyOf(delayed);
        delayed.clear();
        released.forEach(each -> action.apply(each).run());
    }
}
