package io.millrace.core.share;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.ShareConfig;
import io.millrace.core.share.RecordRange.State;
import io.millrace.core.share.ShareCounts.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The records of one share-partition from when its state is loaded, and the rules by which they change state. A change takes
 * effect at once, and only responses wait for it to be stored. If it cannot be, this object is dropped. Shard only.
 */
final class ShareState {
    private final ShareContext context;
    private final LedPartition partition;
    private final UnfinishedRanges ranges;
    private final KeyOrder keys;
    private final ShareStateWriter writer;
    private final Runnable onChanged;

    /** Offsets below it were in the loaded state, and must be looked at whatever memory that takes. */
    private final long loadedEndOffset;

    private ShareConfig config;
    private long countedBytes;
    private boolean isClosed;

    /** {@code onChanged} must not act at once. For {@code onWritten} see {@link ShareStateWriter}. */
    ShareState(
            ShareContext context,
            LedPartition partition,
            UnfinishedRanges ranges,
            long ownerEpoch,
            Runnable onChanged,
            Consumer<Outcome<Done>> onWritten) {
        this.context = context;
        this.partition = partition;
        this.ranges = ranges;
        this.onChanged = onChanged;
        this.keys = new KeyOrder(ranges);
        this.writer = new ShareStateWriter(context, partition, ranges, ownerEpoch, onWritten);
        this.config = context.configOf(partition.groupId(), partition.image());
        this.loadedEndOffset = ranges.endOffset();
        long wallClockMs = context.clock().millis();
        for (RecordRange range : List.copyOf(ranges.in(State.AVAILABLE))) {
            // The previous leader's clock may have been ahead.
            long leftMs = Math.min(range.retryAtMs - wallClockMs, config.backoffMs(range.deliveryCount));
            if (leftMs > 0) {
                ranges.move(range, State.AVAILABLE, partition.nowMs() + leftMs);
            }
        }
    }

    UnfinishedRanges ranges() {
        return ranges;
    }

    KeyOrder keys() {
        return keys;
    }

    ShareStateWriter writer() {
        return writer;
    }

    ShareConfig config() {
        return config;
    }

    boolean isClosed() {
        return isClosed;
    }

    /** Returns false, and changes nothing, if the records were sorted under rules that no longer hold. */
    boolean reconfigure(ShareConfig next) {
        boolean fits =
                next.isKeyOrdered() == config.isKeyOrdered() && next.deliveryDelayMs() == config.deliveryDelayMs();
        config = fits ? next : config;
        return fits;
    }

    /** Only new records wait for memory. The others free it. */
    boolean hasRoomFor(RecordRange range) {
        if (!range.isUnexamined() || range.first < loadedEndOffset || range.last + 1 < ranges.endOffset()) {
            return true;
        }
        countMemory();
        return context.memory().hasRoomForRange(ranges.rangeCount(), config.maxRecordLocks());
    }

    void countMemory() {
        long bytes = isClosed
                ? 0
                : (long) ShareMemory.BYTES_PER_RANGE * Math.max(0, ranges.rangeCount() - ShareMemory.ASSURED_RANGES);
        if (bytes != countedBytes) {
            context.memory().add(bytes - countedBytes);
            countedBytes = bytes;
        }
    }

    void lock(RecordRange range, String memberId, BooleanSupplier isSent, long nowMs) {
        range.deliveryCount++;
        range.holder = memberId;
        range.isSent = isSent;
        range.retryAtMs = 0;
        range.latestDueMs = 0;
        long deadlineMs = nowMs + config.lockDurationMs();
        RecordRange previous = ranges.before(range);
        if (previous != null
                && isHeld(previous, memberId)
                && previous.isSent.equals(isSent)
                && previous.deadlineMs == deadlineMs
                && previous.deliveryCount == range.deliveryCount
                && !previous.hasKey
                && !range.hasKey) {
            ranges.mergeInto(previous, range);
        } else {
            ranges.move(range, State.ACQUIRED, deadlineMs);
        }
    }

    /** Applies all of the acknowledgements, or none. The caller must wait for the next write. */
    Outcome<Done> acknowledge(String memberId, List<Acknowledgement> acknowledgements) {
        long nextOffset = 0;
        for (Acknowledgement each : acknowledgements) {
            Outcome<Done> valid = each.firstOffset() < nextOffset || each.lastOffset() < each.firstOffset()
                    ? Outcome.refused(
                            ErrorCode.INVALID_REQUEST,
                            "Acknowledgements must be in order of offset, and must not overlap.")
                    : check(memberId, each);
            if (!valid.isOk()) {
                return valid;
            }
            nextOffset = each.lastOffset() + 1;
        }
        for (Acknowledgement each : acknowledgements) {
            ranges.isolate(each.firstOffset(), each.lastOffset()).stream()
                    .filter(range -> isHeld(range, memberId))
                    .forEach(range -> apply(each.type(), range));
        }
        onChanged.run();
        return Done.OK;
    }

    /** For a member that has gone. Returns whether it held anything. */
    boolean releaseAll(String memberId) {
        List<RecordRange> held = ranges.in(State.ACQUIRED).stream()
                .filter(range -> isHeld(range, memberId))
                .toList();
        held.forEach(range -> apply(AcknowledgeType.RELEASE, range));
        return !held.isEmpty();
    }

    /** Takes back records that the member was never sent. */
    void undo(String memberId, List<AcquiredRange> acquired) {
        for (AcquiredRange each : acquired) {
            for (RecordRange range : isClosed ? List.<RecordRange>of() : heldWithin(memberId, each)) {
                range.deliveryCount--;
                ranges.move(range, State.AVAILABLE, Long.MIN_VALUE);
            }
        }
        onChanged.run();
    }

    /** Makes those of the offsets that are finished available again. */
    Outcome<Done> requeue(List<Long> offsets) {
        // The offsets may all be far apart, and each then takes a range.
        if (ranges.rangeCount() > ShareMemory.ASSURED_RANGES
                && !context.memory().hasRoomForRange(ranges.rangeCount() + offsets.size(), 0)) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "Too many records of " + partition + " are unfinished. Try again once its members have caught up.");
        }
        for (long offset : offsets) {
            RecordRange next = ranges.from(offset);
            if (offset >= 0 && offset < ranges.endOffset() && (next == null || next.first > offset)) {
                var range = new RecordRange(offset, offset);
                ranges.add(range);
                writer.onChanged(range);
                RecordRange previous = ranges.before(range);
                if (previous != null && previous.isUnexamined()) {
                    ranges.mergeInto(previous, range);
                }
            }
        }
        onChanged.run();
        return Done.OK;
    }

    /** Expires locks, ends waits, and follows the log's start and visible end. */
    void catchUp(long logStartOffset, long visibleEndOffset) {
        long nowMs = partition.nowMs();
        for (RecordRange range = due(State.ACQUIRED, nowMs); range != null; range = due(State.ACQUIRED, nowMs)) {
            if (range.isSent.getAsBoolean()) {
                context.counts().add(Event.LOCK_EXPIRED, range.size());
                retry(range);
            } else {
                // Its fetch still waits for a write. Otherwise a slow coordinator would use up the attempts of a record
                // that no member has seen.
                ranges.move(range, State.ACQUIRED, nowMs + config.lockDurationMs());
            }
        }
        for (RecordRange range = due(State.WAITING, nowMs); range != null; range = due(State.WAITING, nowMs)) {
            ranges.move(range, State.AVAILABLE, Long.MIN_VALUE);
        }
        ranges.extendTo(Math.max(logStartOffset, visibleEndOffset));
        // A member may still settle a record that retention has deleted, and a dead letter still tells of it.
        for (RecordRange range = ranges.from(0);
                range != null && range.first < logStartOffset;
                range = ranges.from(range.last + 1)) {
            if (range.state != State.ACQUIRED && range.state != State.DEAD_LETTER) {
                range = ranges.upTo(range, logStartOffset - 1);
                finish(range);
            }
        }
    }

    /** When {@link #catchUp} has something to do, on the loop's clock. */
    long nextDeadlineMs() {
        RecordRange lock = ranges.firstIn(State.ACQUIRED);
        RecordRange wait = ranges.firstIn(State.WAITING);
        return Math.min(
                lock == null ? Long.MAX_VALUE : lock.deadlineMs, wait == null ? Long.MAX_VALUE : wait.deadlineMs);
    }

    void finish(RecordRange range) {
        freeKey(range);
        writer.onChanged(range);
        ranges.remove(range);
    }

    void close(String reason) {
        isClosed = true;
        countMemory();
        writer.close(reason);
    }

    private @Nullable RecordRange due(State state, long nowMs) {
        RecordRange first = ranges.firstIn(state);
        return first != null && first.deadlineMs <= nowMs ? first : null;
    }

    private Outcome<Done> check(String memberId, Acknowledgement acknowledgement) {
        if (acknowledgement.type() == AcknowledgeType.RENEW && !config.mayRenew()) {
            return Outcome.refused(
                    ErrorCode.INVALID_RECORD_STATE, "The group's share.renew.acknowledge.enable is false.");
        }
        if (acknowledgement.lastOffset() >= ranges.endOffset() && ranges.recordsIn(State.ACQUIRED) > 0) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Offset " + acknowledgement.lastOffset() + " is beyond those that have been delivered.");
        }
        // As in Kafka, a member is not blamed for records that retention has deleted.
        long offset =
                Math.max(acknowledgement.firstOffset(), partition.leader().log().startOffset());
        while (offset <= acknowledgement.lastOffset()) {
            RecordRange range = ranges.from(offset);
            if (range == null || range.first > offset || !isHeld(range, memberId)) {
                return notHeld(offset);
            }
            offset = range.last + 1;
        }
        return Done.OK;
    }

    static Outcome<Done> notHeld(long offset) {
        return Outcome.refused(
                ErrorCode.INVALID_RECORD_STATE,
                "The member does not hold offset " + offset
                        + ": it has been settled, its lock has expired, or the partition has a new leader.");
    }

    private List<RecordRange> heldWithin(String memberId, AcquiredRange acquired) {
        var held = new ArrayList<RecordRange>();
        for (RecordRange range : ranges.isolate(acquired.firstOffset(), acquired.lastOffset())) {
            if (isHeld(range, memberId) && range.deliveryCount == acquired.deliveryCount()) {
                held.add(range);
            }
        }
        return held;
    }

    private static boolean isHeld(RecordRange range, String memberId) {
        return range.state == State.ACQUIRED && range.holder.equals(memberId);
    }

    private void apply(AcknowledgeType type, RecordRange range) {
        switch (type) {
            case GAP -> finish(range);
            case ACCEPT -> {
                context.counts().add(Event.ACCEPTED, range.size());
                finish(range);
            }
            case RELEASE -> {
                context.counts().add(Event.RELEASED, range.size());
                retry(range);
            }
            case REJECT -> {
                context.counts().add(Event.REJECTED, range.size());
                giveUp(range, true);
            }
            case RENEW -> ranges.move(range, State.ACQUIRED, partition.nowMs() + config.lockDurationMs());
        }
    }

    private void retry(RecordRange range) {
        if (range.deliveryCount >= config.deliveryCountLimit()) {
            giveUp(range, false);
            return;
        }
        long backoffMs = config.backoffMs(range.deliveryCount);
        if (backoffMs == 0) {
            ranges.move(range, State.AVAILABLE, Long.MIN_VALUE);
        } else {
            range.retryAtMs = context.clock().millis() + backoffMs;
            ranges.move(range, State.WAITING, partition.nowMs() + backoffMs);
        }
        writer.onChanged(range);
    }

    private void giveUp(RecordRange range, boolean wasRejected) {
        if (config.deadLetterTopic().isEmpty()) {
            context.counts().add(Event.DISCARDED, range.size());
            finish(range);
            return;
        }
        freeKey(range);
        range.wasRejected = wasRejected;
        ranges.move(range, State.DEAD_LETTER, partition.nowMs());
        writer.onChanged(range);
    }

    /** The key's next record waits until this change is stored, or a new leader could deliver this one after it. */
    private void freeKey(RecordRange range) {
        if (range.hasKey && range.state != State.BLOCKED) {
            long keyHash = range.keyHash;
            range.hasKey = false;
            writer.afterNextWrite(written -> {
                if (written.isOk()) {
                    keys.advance(keyHash);
                }
            });
        }
    }
}
