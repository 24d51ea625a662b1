package io.millrace.core.share;

import com.google.common.collect.Range;
import com.google.common.collect.RangeMap;
import com.google.common.collect.TreeRangeMap;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.core.share.RecordRange.State;
import java.util.List;

/** The rows of {@link StoredSharePartition}. Locks are not stored, so a delivery counts only once it has failed. */
public final class ShareStateRows {
    private static final int TO_DELIVER = 0;
    private static final int FINISHED = 1;
    private static final int REJECTED = 2;
    private static final int AT_LIMIT = 3;
    private static final int KINDS = 4;

    private record Row(int state, long retryAtMs) {}

    private final StoredSharePartition.Builder stored;
    private long previousFirst;

    ShareStateRows(StoredSharePartition.Builder stored) {
        this.stored = stored;
    }

    /** One snapshot in place of a snapshot and its changes, for a log that ends here and has other leader epochs. */
    public static StoredSharePartition merged(List<StoredSharePartition> parts, long logEndOffset) {
        UnfinishedRanges ranges = read(parts, logEndOffset);
        var snapshot = StoredSharePartition.newBuilder().setLastEpoch(-1);
        var rows = new ShareStateRows(snapshot);
        rows.addUnfinished(ranges, 0, ranges.endOffset());
        return rows.build(ranges, ranges.endOffset());
    }

    /** Leaves out the offsets from {@code limit} on. Back-offs are left to the caller. */
    static UnfinishedRanges read(List<StoredSharePartition> parts, long limit) {
        RangeMap<Long, Row> rows = TreeRangeMap.create();
        for (StoredSharePartition part : parts) {
            long first = 0;
            for (int index = 0; index < part.getLengthsCount(); index++) {
                first += part.getOffsetDeltas(index);
                Range<Long> offsets = Range.closedOpen(first, first + part.getLengths(index));
                if (part.getStates(index) == FINISHED) {
                    rows.remove(offsets);
                } else {
                    rows.put(offsets, new Row(part.getStates(index), part.getRetryAtMs(index)));
                }
            }
        }
        var ranges =
                new UnfinishedRanges(Math.min(limit, parts.get(parts.size() - 1).getEndOffset()));
        rows.subRangeMap(Range.lessThan(ranges.endOffset())).asMapOfRanges().forEach((offsets, row) -> {
            var range = new RecordRange(offsets.lowerEndpoint(), offsets.upperEndpoint() - 1);
            range.deliveryCount = row.state() / KINDS;
            range.retryAtMs = row.retryAtMs();
            range.wasRejected = row.state() % KINDS == REJECTED;
            range.state = row.state() % KINDS == TO_DELIVER ? State.AVAILABLE : State.DEAD_LETTER;
            ranges.add(range);
        });
        return ranges;
    }

    /** Rows that overwrite whatever is stored for these offsets. */
    void addChange(UnfinishedRanges ranges, long fromOffset, long toOffset) {
        add(fromOffset, toOffset, FINISHED, 0);
        addUnfinished(ranges, fromOffset, toOffset);
    }

    void addUnfinished(UnfinishedRanges ranges, long fromOffset, long toOffset) {
        for (RecordRange range : ranges.allFrom(fromOffset)) {
            if (range.first >= toOffset) {
                break;
            }
            int failures = range.state == State.ACQUIRED ? range.deliveryCount - 1 : range.deliveryCount;
            int cause = range.wasRejected ? REJECTED : AT_LIMIT;
            add(
                    Math.max(fromOffset, range.first),
                    Math.min(toOffset, range.last + 1),
                    KINDS * failures + (range.state == State.DEAD_LETTER ? cause : TO_DELIVER),
                    range.retryAtMs);
        }
    }

    StoredSharePartition build(UnfinishedRanges ranges, long endOffset) {
        return stored.setStartOffset(ranges.startOffset())
                .setEndOffset(endOffset)
                .setFinishedCount(ranges.finishedAboveStart())
                .build();
    }

    private void add(long fromOffset, long toOffset, int state, long retryAtMs) {
        int last = stored.getLengthsCount() - 1;
        if (last >= 0
                && previousFirst + stored.getLengths(last) == fromOffset
                && stored.getStates(last) == state
                && stored.getRetryAtMs(last) == retryAtMs) {
            stored.setLengths(last, toOffset - previousFirst);
        } else {
            stored.addOffsetDeltas(fromOffset - previousFirst)
                    .addLengths(toOffset - fromOffset)
                    .addStates(state)
                    .addRetryAtMs(retryAtMs);
            previousFirst = fromOffset;
        }
    }
}
