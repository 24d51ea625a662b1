package io.millrace.remote;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.store.StoreException;
import io.millrace.storage.read.TimeQuery;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The remote half of a search by time. It is prepared together with the local half, so a segment that changes tier
 * meanwhile is still in one of them.
 *
 * @param endOffset where the local half begins
 */
public record RemoteTimeSearch(SegmentObjects objects, PartitionId id, RemoteLog log, TimeQuery query, long endOffset) {
    /** Whether the store can hold a better result than the local half's. Does not block. */
    public boolean isNeeded(@Nullable TimedOffset local) {
        return log.stableEndOffset() < endOffset
                || segmentsReaching(leastTime(local)).findAny().isPresent();
    }

    /** The result of the whole search. Blocks. */
    public @Nullable TimedOffset run(@Nullable TimedOffset local) throws IOException {
        if (log.stableEndOffset() < endOffset) {
            throw new StoreException("Offset " + log.stableEndOffset() + " is being looked for in the store");
        }
        TimedOffset found;
        try {
            found = find(query.timestamp() == TimeSearch.LARGEST ? largestFrom(leastTime(local)) : query.timestamp());
        } catch (InvalidBatchException e) {
            throw new StoreException("Cannot search a batch in the store: " + e.getMessage(), e);
        }
        return found == null ? local : found.offset() < query.limitOffset() ? found : null;
    }

    private long leastTime(@Nullable TimedOffset local) {
        return query.timestamp() != TimeSearch.LARGEST ? query.timestamp() : local == null ? 0 : local.timestamp();
    }

    private Stream<RemoteSegment> segmentsReaching(long time) {
        return log.segmentsFrom(query.startOffset()).stream()
                .takeWhile(segment -> segment.baseOffset() < endOffset)
                .filter(segment -> segment.maxTimestamp() >= time);
    }

    /** Only a segment that the start offset cuts has to be read for its largest timestamp. */
    private long largestFrom(long leastTime) throws IOException {
        long largest = segmentsReaching(leastTime)
                .filter(segment -> segment.baseOffset() >= query.startOffset())
                .mapToLong(RemoteSegment::maxTimestamp)
                .reduce(leastTime, Math::max);
        RemoteSegment first = log.holding(query.startOffset());
        if (first == null || first.maxTimestamp() <= largest) {
            return largest;
        }
        for (Block block : objects.readIndex(id, first).blocks()) {
            if (block.baseOffset() >= query.startOffset()) {
                largest = Math.max(largest, block.maxTimestamp());
            } else if (block.endOffset() > query.startOffset() && block.maxTimestamp() > largest) {
                for (RecordBatch batch : batchesOf(first, block)) {
                    largest = query.hasLiveRecords(batch) ? Math.max(largest, query.largestIn(batch)) : largest;
                }
            }
        }
        return largest;
    }

    private @Nullable TimedOffset find(long time) throws IOException {
        for (Iterator<RemoteSegment> segments = segmentsReaching(time).iterator(); segments.hasNext(); ) {
            RemoteSegment segment = segments.next();
            for (Block block : objects.readIndex(id, segment).blocks()) {
                boolean mayMatch = block.endOffset() > query.startOffset() && block.maxTimestamp() >= time;
                TimedOffset found = mayMatch ? findIn(segment, block, time) : null;
                if (found != null) {
                    return found;
                }
            }
        }
        return null;
    }

    private @Nullable TimedOffset findIn(RemoteSegment segment, Block block, long time) throws IOException {
        for (RecordBatch batch : batchesOf(segment, block)) {
            TimedOffset found = query.hasLiveRecords(batch) && batch.maxTimestamp() >= time
                    ? query.firstMatchIn(batch, time)
                    : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private Iterable<RecordBatch> batchesOf(RemoteSegment segment, Block block) throws IOException {
        return RecordBatches.in(
                objects.readBlocks(id, segment, List.of(block), ByteBuffer.allocate(block.sizeBytes())));
    }
}
