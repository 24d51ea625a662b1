package io.millrace.core.share;

import io.millrace.core.settings.ShareConfig;
import io.millrace.core.share.BatchReader.Found;
import io.millrace.core.share.RecordRange.State;
import io.millrace.records.RecordBatch;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One member's turn at a share-partition. It goes through the available records in order of offset, sets aside those that
 * must wait, finishes offsets that have no record to deliver, and locks the others for the member.
 */
final class Acquisition {
    /** A turn that only sets records aside ends after so many steps or bytes, so that the shard's other work goes on. */
    private static final int MAX_STEPS = 20_000;

    private static final int MAX_READ_BYTES = 16 << 20;

    /** Delayed records share a range unless one falls due this much before an earlier one. It is then that late at most. */
    private static final int DUE_ORDER_SLACK_MS = 250;

    private final ShareState state;
    private final UnfinishedRanges ranges;
    private final ShareConfig config;
    private final String memberId;
    private final BooleanSupplier isSent;
    private final AcquireLimits limits;
    private final boolean isFirst;
    private final long nowMs;
    private final long wallClockMs;
    private final List<Found> batches = new ArrayList<>();
    private final List<AcquiredRange> acquired = new ArrayList<>();
    private @Nullable Found examined;
    private @Nullable RecordHeads heads;
    private long records;
    private long bytes;
    private long readBytes;
    private int steps;
    private boolean isLastAttempt;

    /** {@code isFirst} says that the member's fetch has no records yet. */
    Acquisition(
            ShareState state,
            PendingShareFetch fetch,
            AcquireLimits limits,
            boolean isFirst,
            long nowMs,
            long wallClockMs) {
        this.state = state;
        this.ranges = state.ranges();
        this.config = state.config();
        this.memberId = fetch.memberId();
        this.isSent = fetch.isSent();
        this.limits = limits;
        this.isFirst = isFirst;
        this.nowMs = nowMs;
        this.wallClockMs = wallClockMs;
    }

    /** Records that were acquired before a failure stay so. The result is valid until the reader is released. */
    void run(BatchReader reader, long visibleEndOffset) throws IOException {
        for (RecordRange range = ranges.firstIn(State.AVAILABLE);
                range != null && range.first < visibleEndOffset && mayLookAt(range);
                range = ranges.firstIn(State.AVAILABLE)) {
            long likelyOffsets = Math.min(range.size(), Math.max(1, limits.maxRecords() - records));
            Found found = reader.find(
                    range.first, likelyOffsets, (int) Math.max(1, limits.maxBytes() - bytes), config.isReadCommitted());
            if (found == null || !step(range, found)) {
                return;
            }
        }
    }

    /** Whether it ended only to give the shard a break. */
    boolean wasInterrupted() {
        return steps >= MAX_STEPS || readBytes >= MAX_READ_BYTES;
    }

    /** Null if nothing was acquired. */
    @Nullable
    AcquiredBatches result(Executor shard) {
        if (acquired.isEmpty()) {
            return null;
        }
        // The undo must not keep this object, and with it the batches, on the heap.
        ShareState owner = state;
        String holder = memberId;
        List<AcquiredRange> held = acquired;
        return new AcquiredBatches(lease(), held, isLastAttempt, () -> shard.execute(() -> owner.undo(holder, held)));
    }

    private boolean mayLookAt(RecordRange range) {
        boolean completesBatch = !limits.isRecordLimit()
                && !batches.isEmpty()
                && range.first < lastBatch().nextOffset();
        return (records < limits.maxRecords() || completesBatch)
                && !isLastAttempt
                && !wasInterrupted()
                && ranges.recordsIn(State.ACQUIRED) < config.maxRecordLocks()
                && state.hasRoomFor(range);
    }

    /** Deals with the range's first record, or several. Returns false if the turn ends before it. */
    private boolean step(RecordRange range, Found found) {
        steps++;
        RecordBatch batch = found.batch();
        if (examined == null || examined.batch().baseOffset() != batch.baseOffset()) {
            examined = found;
            heads = null;
            readBytes += batch.sizeInBytes();
        }
        if (!found.hasRecords() || range.first < batch.baseOffset()) {
            state.finish(ranges.upTo(range, (found.hasRecords() ? batch.baseOffset() : batch.nextOffset()) - 1));
            return true;
        }
        boolean needsKey = config.isKeyOrdered() && !range.hasKey;
        boolean mayBeDelayed = range.deliveryCount == 0 && dueMs(batch.maxTimestamp()) > wallClockMs;
        if (!needsKey && !mayBeDelayed && batch.recordCount() == batch.nextOffset() - batch.baseOffset()) {
            return take(range, batch.lastOffset(), found);
        }
        if (heads == null) {
            heads = new RecordHeads(batch, config.isKeyOrdered());
        }
        int index = heads.indexFrom(range.first);
        long offset = index < 0 ? batch.nextOffset() : heads.offset(index);
        if (offset > range.first) {
            state.finish(ranges.upTo(range, offset - 1)); // Compaction has removed these.
            return true;
        }
        RecordRange rest = range;
        if (needsKey && heads.hasKey(index)) {
            rest = ranges.upTo(range, offset);
            if (!state.keys().admit(rest, heads.keyHash(index))) {
                return true;
            }
        }
        long dueMs = dueMs(heads.timestamp(index));
        if (mayBeDelayed && dueMs > wallClockMs) {
            delay(rest, dueMs);
            return true;
        }
        return take(rest, offset, found);
    }

    private long dueMs(long timestamp) {
        return config.deliveryDelayMs() == 0
                ? Long.MIN_VALUE
                : Math.min(timestamp, Long.MAX_VALUE / 2) + config.deliveryDelayMs();
    }

    /** Records that fall due in order share a range, so a million of them cost no more than one. */
    private void delay(RecordRange range, long dueMs) {
        long deadlineMs = nowMs + (dueMs - wallClockMs);
        if (range.latestDueMs != 0) {
            ranges.move(range, State.WAITING, deadlineMs);
            return;
        }
        RecordRange record = ranges.upTo(range, range.first);
        RecordRange previous = ranges.before(record);
        if (!record.hasKey
                && previous != null
                && previous.state == State.WAITING
                && previous.latestDueMs != 0
                && dueMs >= previous.latestDueMs - DUE_ORDER_SLACK_MS) {
            ranges.mergeInto(previous, record);
            previous.latestDueMs = Math.max(previous.latestDueMs, dueMs);
        } else {
            record.latestDueMs = record.hasKey ? 0 : dueMs;
            ranges.move(record, State.WAITING, deadlineMs);
        }
    }

    private boolean take(RecordRange range, long upToOffset, Found found) {
        if (range.deadlineMs > nowMs) {
            // A back-off that the previous leader began, or that began before the record's key was known.
            ranges.move(ranges.upTo(range, upToOffset), State.WAITING, range.deadlineMs);
            return true;
        }
        boolean isAlone = range.deliveryCount > 0 && range.deliveryCount + 1 >= config.deliveryCountLimit();
        boolean isNewBatch =
                batches.isEmpty() || lastBatch().baseOffset() != found.batch().baseOffset();
        boolean hasRecords = !isFirst || records > 0;
        if (hasRecords && (isAlone || (isNewBatch && bytes + found.batch().sizeInBytes() > limits.maxBytes()))) {
            return false;
        }
        if (isNewBatch) {
            batches.add(found);
            bytes += found.batch().sizeInBytes();
        }
        long room = config.maxRecordLocks() - ranges.recordsIn(State.ACQUIRED);
        long count = isAlone ? 1 : Math.min(room, limits.isRecordLimit() ? limits.maxRecords() - records : room);
        RecordRange taken = ranges.upTo(range, Math.min(upToOffset, range.first + count - 1));
        note(taken);
        isLastAttempt = isAlone;
        state.lock(taken, memberId, isSent, nowMs);
        return true;
    }

    private void note(RecordRange taken) {
        records += taken.size();
        long first = taken.first;
        AcquiredRange previous = acquired.isEmpty() ? null : acquired.get(acquired.size() - 1);
        if (previous != null
                && previous.lastOffset() + 1 == first
                && previous.deliveryCount() == taken.deliveryCount + 1) {
            first = acquired.remove(acquired.size() - 1).firstOffset();
        }
        acquired.add(new AcquiredRange(first, taken.last, taken.deliveryCount + 1));
    }

    private RecordBatch lastBatch() {
        return batches.get(batches.size() - 1).batch();
    }

    /** Batches that lie side by side in the log are not copied. */
    private Lease lease() {
        Found first = batches.get(0);
        Found last = batches.get(batches.size() - 1);
        if (first.lease().equals(last.lease())
                && last.position() + last.batch().sizeInBytes() - first.position() == bytes) {
            return first.lease()
                    .share()
                    .narrowTo(first.position(), (int) bytes, last.batch().nextOffset());
        }
        ByteBuffer copy = ByteBuffer.allocate((int) bytes);
        batches.forEach(each -> copy.put(each.batch().bytes()));
        return Lease.owning(copy.flip(), last.batch().nextOffset(), () -> {});
    }
}
