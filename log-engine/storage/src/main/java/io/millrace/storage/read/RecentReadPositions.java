package io.millrace.storage.read;

import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where a log's latest reads ended, so that a reader who carries on from there needs no search. */
final class RecentReadPositions {
    private static final int CAPACITY = 8;

    private final @Nullable OffsetPosition[] ring = new OffsetPosition[CAPACITY];
    private int oldest;

    void remember(OffsetPosition offsetPosition) {
        for (OffsetPosition known : ring) {
            if (offsetPosition.equals(known)) {
                return;
            }
        }
        ring[oldest] = offsetPosition;
        oldest = (oldest + 1) % CAPACITY;
    }

    /** The last boundary known in a segment within both limits: at worst its start. */
    OffsetPosition floor(Segment segment, long maxOffset, long maxPosition) {
        if (segment.end().isWithin(maxOffset, maxPosition)) {
            return segment.end();
        }
        var best = new OffsetPosition(segment.baseOffset(), 0);
        for (OffsetPosition known : ring) {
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
