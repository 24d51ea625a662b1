package io.millrace.storage;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where a log's latest reads ended, so that a reader who carries on from there needs no search. */
final class RecentBoundaries {
    private static final int CAPACITY = 8;

    private final @Nullable Boundary[] ring = new Boundary[CAPACITY];
    private int oldest;

    void remember(Boundary boundary) {
        for (Boundary known : ring) {
            if (boundary.equals(known)) {
                return;
            }
        }
        ring[oldest] = boundary;
        oldest = (oldest + 1) % CAPACITY;
    }

    /** The last boundary known in a segment within both limits: at worst its start. */
    Boundary floor(Segment segment, long maxOffset, long maxPosition) {
        if (segment.end().isWithin(maxOffset, maxPosition)) {
            return segment.end();
        }
        var best = new Boundary(segment.baseOffset(), 0);
        for (Boundary known : ring) {
            if (known != null
                    && known.offset() > best.offset()
                    && known.offset() < segment.endOffset()
                    && known.isWithin(maxOffset, maxPosition)) {
                best = known;
            }
        }
        return best;
    }

    void clear() {
        Arrays.fill(ring, null);
    }
}
