package io.millrace.core.share;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.share.StoredProgress;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.runtime.CoalescedTask;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Sends one share-partition's state to the group's coordinator, one write at a time, so that all that happens meanwhile
 * shares the next. A write that succeeds also proves that no other leader had loaded the state when it began. Shard only.
 */
final class ShareStateWriter {
    /** Up to so many ranges, a change would save nothing over a snapshot. */
    private static final int SMALL_SNAPSHOT_RANGES = 32;

    private record Waiter(long sequence, Consumer<Outcome<Done>> callback) {}

    private final ShareContext context;
    private final LedPartition partition;
    private final UnfinishedRanges ranges;
    private final long ownerEpoch;
    private final Consumer<Outcome<Done>> onWritten;
    private final CoalescedTask writeTask;
    private final RangeSet<Long> changed = TreeRangeSet.create();
    private List<Waiter> waiters = new ArrayList<>();
    private long endOffset;
    private long begun;
    private long committed;
    private boolean isWanted;
    private Outcome<Done> health = Done.OK;

    /** How many rows, and how many records, may be written as changes before a snapshot is cheaper to load. */
    private int changeRowsLeft;

    private int changesLeft;

    /** {@code onWritten} runs after each write's callbacks. After a failure it must {@link #close} this writer. */
    ShareStateWriter(
            ShareContext context,
            LedPartition partition,
            UnfinishedRanges ranges,
            long ownerEpoch,
            Consumer<Outcome<Done>> onWritten) {
        this.context = context;
        this.partition = partition;
        this.ranges = ranges;
        this.ownerEpoch = ownerEpoch;
        this.onWritten = onWritten;
        this.endOffset = ranges.endOffset();
        this.writeTask = new CoalescedTask(partition.loop(), this::write);
    }

    /** How many writes have begun. */
    long begun() {
        return begun;
    }

    boolean hasCommitted(long sequence) {
        return committed >= sequence;
    }

    boolean isIdle() {
        return committed == begun && !isWanted;
    }

    /** What is stored of these offsets has changed. */
    void onChanged(RecordRange range) {
        // Offsets that were beyond the stored end need rows too, or they would pass for finished.
        changed.add(Range.closedOpen(Math.min(range.first, endOffset), range.last + 1));
        endOffset = Math.max(endOffset, range.last + 1);
        request();
    }

    /** Calls back once everything up to now is stored. */
    void afterNextWrite(Consumer<Outcome<Done>> callback) {
        afterWrite(begun + 1, callback);
    }

    /** The sequence is at most one above {@link #begun}. */
    void afterWrite(long sequence, Consumer<Outcome<Done>> callback) {
        if (hasCommitted(sequence) || !health.isOk()) {
            callback.accept(health);
            return;
        }
        waiters.add(new Waiter(sequence, callback));
        if (sequence > begun) {
            request();
        }
    }

    /** Fails those who wait. What they wait for may have been stored all the same. */
    void close(String reason) {
        // Kafka's clients take this code to mean that the records may come again, and go on.
        health = Outcome.refused(ErrorCode.LEADERSHIP_LOST, reason);
        answerUpTo(Long.MAX_VALUE);
    }

    private void request() {
        isWanted = true;
        if (committed == begun) {
            writeTask.request();
        }
    }

    private void write() {
        if (!isWanted || committed < begun || !health.isOk()) {
            return;
        }
        isWanted = false;
        begun++;
        context.states()
                .write(partition, nextState())
                .thenAccept(outcome -> partition.loop().execute(() -> onAnswer(outcome)));
    }

    private StoredSharePartition nextState() {
        boolean isChange = changesLeft > 0 && changeRowsLeft > 0 && ranges.rangeCount() > SMALL_SNAPSHOT_RANGES;
        var state = StoredSharePartition.newBuilder()
                .setOwnerEpoch(ownerEpoch)
                .setSequence(begun)
                .setIsChange(isChange)
                .setLastEpoch(partition.epochBefore(endOffset));
        var rows = new ShareStateRows(state);
        if (isChange) {
            changed.asRanges()
                    .forEach(offsets -> rows.addChange(ranges, offsets.lowerEndpoint(), offsets.upperEndpoint()));
            changesLeft--;
            changeRowsLeft -= state.getLengthsCount();
        } else {
            rows.addUnfinished(ranges, 0, endOffset);
            changesLeft = StoredProgress.MAX_CHANGES;
            changeRowsLeft = ranges.rangeCount();
        }
        changed.clear();
        return rows.build(ranges, endOffset);
    }

    private void onAnswer(Outcome<Done> outcome) {
        if (!health.isOk()) {
            return;
        }
        if (outcome.isOk()) {
            committed = begun;
            answerUpTo(committed);
            if (isWanted) {
                writeTask.request();
            }
        }
        onWritten.accept(outcome);
    }

    private void answerUpTo(long sequence) {
        List<Waiter> all = waiters;
        waiters = new ArrayList<>();
        for (Waiter waiter : all) {
            if (waiter.sequence() <= sequence) {
                waiter.callback().accept(health);
            } else {
                waiters.add(waiter);
            }
        }
    }
}
