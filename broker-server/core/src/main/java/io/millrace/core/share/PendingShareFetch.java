package io.millrace.core.share;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.runtime.Loop;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One {@link ShareFetch} under way. The shards of its partitions add to it, one at a time. It closes once it has been offered
 * to all and has records, or its time is up; and it completes once all that it waits for has been stored. Thread-safe.
 */
final class PendingShareFetch {
    /** What a partition gives. The member must not see the records unless {@code confirmed} succeeds. */
    record Taken(Outcome<AcquiredBatches> acquired, CompletableFuture<Outcome<Done>> confirmed) {}

    interface Source {
        /** Null if there is nothing to take. */
        @Nullable
        Taken take(AcquireLimits limits, boolean isFirst);
    }

    private final String memberId;
    private final AcquireLimits limits;
    private final int lockDurationMs;
    private final Loop loop;
    private final CompletableFuture<ShareFetchResult> result = new CompletableFuture<>();
    private final AtomicBoolean isSent = new AtomicBoolean();
    private Map<PartitionId, Outcome<Done>> acknowledged = new LinkedHashMap<>();
    private Map<PartitionId, Outcome<AcquiredBatches>> acquired = new LinkedHashMap<>();
    private long records;
    private long bytes;

    /** The writes that it waits for, and one for being open. */
    private int holds = 1;

    private boolean isOffered;
    private boolean isClosed;
    private volatile boolean wantsMore;
    private Loop.@Nullable Timer timeout;

    PendingShareFetch(String memberId, AcquireLimits limits, int lockDurationMs, Loop loop) {
        this.memberId = memberId;
        this.limits = limits;
        this.lockDurationMs = lockDurationMs;
        this.loop = loop;
        this.wantsMore = limits.maxRecords() > 0;
    }

    String memberId() {
        return memberId;
    }

    /** Whether the caller has taken the result. It does not keep this object, and with it the batches, on the heap. */
    BooleanSupplier isSent() {
        return isSent::get;
    }

    boolean wantsMore() {
        return wantsMore;
    }

    /** Cancelling it ends the wait. */
    CompletableFuture<ShareFetchResult> result() {
        result.whenComplete((done, cancellation) -> {
            if (cancellation != null) {
                stopWaiting();
            }
        });
        return result;
    }

    /** Gives the callback for a partition's acknowledgements. */
    synchronized Consumer<Outcome<Done>> awaitAcknowledgement(PartitionId partition) {
        holds++;
        return outcome -> onAcknowledged(partition, outcome);
    }

    /** Returns whether the source gave nothing to a fetch that would have taken anything. */
    synchronized boolean take(PartitionId partition, Source source) {
        if (!wantsMore || acquired.containsKey(partition)) {
            return false;
        }
        boolean isFirst = records == 0;
        Taken taken = source.take(
                new AcquireLimits(
                        0,
                        (int) (limits.maxRecords() - records),
                        (int) (limits.maxBytes() - bytes),
                        limits.isRecordLimit()),
                isFirst);
        if (taken == null) {
            return isFirst;
        }
        acquired.put(partition, taken.acquired());
        if (taken.acquired().isOk()) {
            AcquiredBatches batches = taken.acquired().value();
            records += batches.recordCount();
            bytes += batches.lease().sizeInBytes();
            wantsMore = !batches.isLastAttempt() && records < limits.maxRecords() && bytes < limits.maxBytes();
            holds++;
            taken.confirmed().thenAccept(confirmed -> onConfirmed(partition, batches, confirmed));
        }
        closeIfAnswered();
        return false;
    }

    synchronized void refuse(PartitionId partition, Outcome<AcquiredBatches> refusal) {
        if (!isClosed) {
            acquired.putIfAbsent(partition, refusal);
            closeIfAnswered();
        }
    }

    /** Every partition has had its turn. */
    synchronized void onOffered(boolean hasPartitions) {
        isOffered = true;
        holds++;
        if (!hasPartitions || !wantsMore || limits.maxWaitMs() <= 0) {
            close();
        }
        closeIfAnswered();
        if (!isClosed) {
            loop.execute(this::startTimeout);
        }
        endHold();
    }

    private synchronized void startTimeout() {
        if (!isClosed) {
            timeout = loop.schedule(limits.maxWaitMs(), this::stopWaiting);
        }
    }

    private synchronized void stopWaiting() {
        wantsMore = false;
        if (isOffered) {
            close();
        }
    }

    private synchronized void onAcknowledged(PartitionId partition, Outcome<Done> outcome) {
        acknowledged.put(partition, outcome);
        endHold();
    }

    private synchronized void onConfirmed(PartitionId partition, AcquiredBatches batches, Outcome<Done> confirmed) {
        if (!confirmed.isOk()) {
            acquired.remove(partition);
            batches.close();
        }
        endHold();
    }

    private void closeIfAnswered() {
        if (isOffered && (records > 0 || !acquired.isEmpty())) {
            close();
        }
    }

    private void close() {
        if (!isClosed) {
            isClosed = true;
            wantsMore = false;
            endHold();
        }
    }

    private void endHold() {
        if (--holds > 0) {
            return;
        }
        var answer = new ShareFetchResult(acknowledged, acquired, lockDurationMs);
        // Partitions keep this object until they next look at their waiters.
        acknowledged = Map.of();
        acquired = Map.of();
        Loop.Timer timer = timeout;
        loop.execute(() -> {
            if (timer != null) {
                timer.cancel();
            }
            if (result.complete(answer)) {
                isSent.set(true);
            } else {
                answer.batches().forEach(batches -> batches.undo().run());
                answer.close();
            }
        });
    }
}
