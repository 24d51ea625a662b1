package io.millrace.core.share;

import static java.util.Objects.requireNonNull;

import io.millrace.core.share.RecordRange.State;
import java.util.ArrayDeque;
import java.util.Deque;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Lets one record of each key be delivered at a time. It must be shown the unfinished records in order of offset. Keys are
 * known by a 64-bit hash: two that collide only wait for each other.
 */
final class KeyOrder {
    private final UnfinishedRanges ranges;

    /** For each key that has an unfinished record, the later ones. */
    private final Long2ObjectHashMap<Deque<RecordRange>> blocked = new Long2ObjectHashMap<>();

    KeyOrder(UnfinishedRanges ranges) {
        this.ranges = ranges;
    }

    /** Whether this single record is its key's first. If not, it is blocked. */
    boolean admit(RecordRange record, long keyHash) {
        record.hasKey = true;
        record.keyHash = keyHash;
        Deque<RecordRange> queue = blocked.get(keyHash);
        if (queue == null) {
            blocked.put(keyHash, new ArrayDeque<>(0));
            return true;
        }
        RecordRange previous = queue.peekLast();
        // A run of one hot key takes a single range.
        if (previous != null
                && previous.state == State.BLOCKED
                && previous.last + 1 == record.first
                && previous.deliveryCount == 0
                && record.deliveryCount == 0) {
            ranges.mergeInto(previous, record);
        } else {
            ranges.move(record, State.BLOCKED, record.deadlineMs);
            queue.add(record);
        }
        return false;
    }

    /** The key's first record will never be delivered again, so its next becomes available. */
    void advance(long keyHash) {
        Deque<RecordRange> queue = requireNonNull(blocked.get(keyHash));
        while (!queue.isEmpty() && queue.element().state != State.BLOCKED) {
            queue.remove(); // Retention has deleted it.
        }
        if (queue.isEmpty()) {
            blocked.remove(keyHash);
            return;
        }
        RecordRange next =
                queue.element().size() == 1 ? queue.remove() : ranges.upTo(queue.element(), queue.element().first);
        ranges.move(next, State.AVAILABLE, next.deadlineMs);
    }
}
