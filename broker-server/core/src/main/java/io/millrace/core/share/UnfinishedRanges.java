package io.millrace.core.share;

import static java.util.Objects.requireNonNull;

import io.millrace.core.share.RecordRange.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished offsets of one share-partition, by offset and by state. An offset below {@link #endOffset} that is in no
 * range is finished, so one slow record costs one range however far the others have come.
 */
final class UnfinishedRanges {
    private static final Comparator<RecordRange> BY_OFFSET = (one, other) -> Long.compare(one.last, other.last);
    private static final Comparator<RecordRange> BY_DEADLINE = (one, other) -> one.deadlineMs == other.deadlineMs
            ? Long.compare(one.last, other.last)
            : Long.compare(one.deadlineMs, other.deadlineMs);

    private static final class Index {
        final NavigableSet<RecordRange> ranges;
        long records;

        Index(Comparator<RecordRange> order) {
            ranges = new TreeSet<>(order);
        }
    }

    /** By last offset, so that taking a range's first records moves no entry. */
    private final TreeMap<Long, RecordRange> byLast = new TreeMap<>();

    private final Map<State, Index> byState = new EnumMap<>(State.class);
    private long endOffset;

    UnfinishedRanges(long endOffset) {
        this.endOffset = endOffset;
        for (State state : State.values()) {
            byState.put(state, new Index(state == State.AVAILABLE || state == State.BLOCKED ? BY_OFFSET : BY_DEADLINE));
        }
    }

    long startOffset() {
        return byLast.isEmpty() ? endOffset : byLast.firstEntry().getValue().first;
    }

    long endOffset() {
        return endOffset;
    }

    int rangeCount() {
        return byLast.size();
    }

    long recordsIn(State state) {
        return indexOf(state).records;
    }

    long finishedAboveStart() {
        return endOffset
                - startOffset()
                - byState.values().stream().mapToLong(index -> index.records).sum();
    }

    /** Available ranges come in order of offset, and those with a deadline in order of that. */
    Collection<RecordRange> in(State state) {
        return indexOf(state).ranges;
    }

    @Nullable
    RecordRange firstIn(State state) {
        NavigableSet<RecordRange> index = indexOf(state).ranges;
        return index.isEmpty() ? null : index.first();
    }

    /** The range that holds the offset, or else the next one. */
    @Nullable
    RecordRange from(long offset) {
        Map.Entry<Long, RecordRange> entry = byLast.ceilingEntry(offset);
        return entry == null ? null : entry.getValue();
    }

    Collection<RecordRange> allFrom(long offset) {
        return byLast.tailMap(offset).values();
    }

    /** The range that ends just before this one. */
    @Nullable
    RecordRange before(RecordRange range) {
        return byLast.get(range.first - 1);
    }

    /** Makes the offsets up to the log's visible end available. */
    void extendTo(long newEndOffset) {
        if (newEndOffset > endOffset) {
            RecordRange tail = byLast.get(endOffset - 1);
            long first = endOffset;
            if (tail != null && tail.isUnexamined()) {
                first = tail.first;
                remove(tail);
            }
            add(new RecordRange(first, newEndOffset - 1));
            endOffset = newEndOffset;
        }
    }

    /** Its offsets must be in no other range. */
    void add(RecordRange range) {
        byLast.put(range.last, range);
        indexOf(range.state).ranges.add(range);
        indexOf(range.state).records += range.size();
    }

    /** Gives the part up to this offset as a range of its own. The rest keeps the object. */
    RecordRange upTo(RecordRange range, long last) {
        if (last >= range.last) {
            return range;
        }
        RecordRange head = range.copyUpTo(last);
        range.first = last + 1;
        indexOf(range.state).records -= head.size();
        add(head);
        return head;
    }

    /** Gives the offsets from first to last as ranges that hold no others. */
    List<RecordRange> isolate(long first, long last) {
        var found = new ArrayList<RecordRange>(1);
        for (RecordRange range = from(first); range != null && range.first <= last; range = from(range.last + 1)) {
            if (range.first < first) {
                upTo(range, first - 1);
            }
            range = upTo(range, last);
            found.add(range);
        }
        return found;
    }

    void move(RecordRange range, State state, long deadlineMs) {
        indexOf(range.state).ranges.remove(range);
        indexOf(range.state).records -= range.size();
        range.state = state;
        range.deadlineMs = deadlineMs;
        indexOf(state).ranges.add(range);
        indexOf(state).records += range.size();
    }

    /** Gives a range's offsets to the one just before it. */
    void mergeInto(RecordRange previous, RecordRange range) {
        State state = previous.state;
        remove(previous);
        remove(range);
        previous.last = range.last;
        previous.state = state;
        add(previous);
    }

    void remove(RecordRange range) {
        byLast.remove(range.last);
        indexOf(range.state).ranges.remove(range);
        indexOf(range.state).records -= range.size();
        range.state = State.FINISHED;
    }

    private Index indexOf(State state) {
        return requireNonNull(byState.get(state));
    }
}
