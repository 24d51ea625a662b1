package io.millrace.storage.segment;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A log's segments, oldest first and without gaps. A log that was never written to has none. */
public final class Segments {
    private final List<Segment> list;

    public Segments() {
        this(List.of());
    }

    public Segments(List<Segment> segments) {
        list = new ArrayList<>(segments);
    }

    public List<Segment> all() {
        return Collections.unmodifiableList(list);
    }

    public boolean isEmpty() {
        return list.isEmpty();
    }

    public Segment active() {
        return list.get(list.size() - 1);
    }

    /** The first segment's base offset, which may lie below the log start offset. */
    public long baseOffset() {
        return isEmpty() ? 0 : list.get(0).baseOffset();
    }

    public long endOffset() {
        return isEmpty() ? 0 : active().endOffset();
    }

    public Segment holding(long offset) {
        return list.get(indexOf(offset));
    }

    /** The segment that holds an offset, and all later ones. */
    public List<Segment> from(long offset) {
        return List.copyOf(viewFrom(offset));
    }

    /** Like {@link #from}, without a copy: valid until the log next changes. */
    public List<Segment> viewFrom(long offset) {
        return isEmpty() ? List.of() : list.subList(indexOf(offset), list.size());
    }

    /** The rolled segments that await their flush. */
    public List<Segment> rolledUnflushed() {
        int rolled = Math.max(0, list.size() - 1);
        int first = rolled;
        while (first > 0 && !list.get(first - 1).isRolledAndFlushed()) {
            first--;
        }
        return first == rolled ? List.of() : List.copyOf(list.subList(first, rolled));
    }

    public void add(Segment segment) {
        list.add(segment);
    }

    /** Puts a segment in the place of the one with its base offset, and drops all later ones. */
    void endWith(Segment segment) {
        list.subList(indexOf(segment.baseOffset()), list.size()).clear();
        list.add(segment);
    }

    /** The segments before the one that holds an offset, or else before the active one. */
    public List<Segment> before(long offset) {
        return isEmpty() ? List.of() : List.copyOf(list.subList(0, indexOf(offset)));
    }

    /** Retires and removes this many of the oldest segments. */
    public void dropFirst(int count) {
        drop(list.subList(0, count));
    }

    /** Retires the rolled segments whose offsets this one covers, and puts it in their place. */
    public void replaceWith(Segment merged) {
        int first = indexOf(merged.baseOffset());
        drop(list.subList(first, indexOf(merged.endOffset())));
        list.add(first, merged);
    }

    private static void drop(List<Segment> range) {
        range.forEach(Segment::retire);
        range.clear();
    }

    private int indexOf(long offset) {
        int low = 0;
        int high = list.size() - 1;
        if (list.get(high).baseOffset() <= offset) {
            return high;
        }
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (list.get(middle).baseOffset() <= offset) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
