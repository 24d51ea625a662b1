package io.millrace.storage.read;

import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentIndex;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Finds the aborted transactions in a range of one segment, and searches later segments for the markers that this one
 * lacks.
 */
public final class AbortedTransactionSearch {
    private final List<Segment> segments;
    private final long fromOffset;
    private final long toOffset;
    private final List<AbortedTransaction> aborted = new ArrayList<>();
    private final List<AbortedTransaction> undecided = new ArrayList<>();
    private int searched;

    /** The segments are the one that holds the range, and all after it. */
    public AbortedTransactionSearch(List<Segment> segments, long fromOffset, long toOffset) {
        this.segments = segments;
        this.fromOffset = fromOffset;
        this.toOffset = toOffset;
    }

    /** Oldest first. Reads the indexes that are not in memory. */
    public List<AbortedTransaction> run() throws IOException {
        while (!isDone()) {
            Segment segment = segments.get(searched);
            SegmentIndex index = segment.index();
            if (segment.isIndexPartial()
                    && (index.transactions().size() > 0 || !undecided.isEmpty())
                    && segment.damage().stream().anyMatch(DamagedRange::mayHoldMarker)) {
                throw new CorruptLogException(
                        segment.file().path(), 0, "a transaction's marker may be among its damaged batches");
            }
            search(index);
        }
        aborted.sort(Comparator.comparingLong(AbortedTransaction::firstOffset));
        return aborted;
    }

    public boolean needsDisk() {
        while (!isDone()) {
            SegmentIndex index = segments.get(searched).indexInMemory();
            if (index == null) {
                return true;
            }
            search(index);
        }
        return false;
    }

    private boolean isDone() {
        return searched == segments.size() || (searched > 0 && undecided.isEmpty());
    }

    private void search(SegmentIndex index) {
        if (searched++ == 0) {
            index.transactions().collect(fromOffset, toOffset, aborted, undecided);
        } else {
            index.transactions().decide(undecided, aborted);
        }
    }
}
