package io.millrace.core.backup;

import com.google.common.collect.Lists;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.remote.RemoteIndex;
import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.SegmentObjects;
import io.millrace.remote.store.StoreException;
import io.millrace.replication.tiering.PartitionCut;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** Reads one partition of a cut as a log that starts at offset 0. One thread at a time may use it. */
final class CutReader {
    /** About as much is read at once. */
    static final int CHUNK_BYTES = 8 << 20;

    private final SegmentObjects objects;
    private final PartitionId id;
    private final PartitionCut cut;
    private @Nullable RemoteSegment indexed;
    private @Nullable RemoteIndex index;

    CutReader(SegmentObjects objects, PartitionId id, PartitionCut cut) {
        this.objects = objects;
        this.id = id;
        this.cut = cut;
    }

    PartitionCut cut() {
        return cut;
    }

    /** How many of the segments' bytes lie below an offset, if each segment's are spread evenly. */
    long bytesBelow(long offset) {
        long bytes = 0;
        for (RemoteSegment segment : cut.segments()) {
            double share = offset >= cut.endOffset()
                    ? 1
                    : (double) (offset - segment.baseOffset()) / (segment.endOffset() - segment.baseOffset());
            bytes += (long) (segment.dataBytes() * Math.max(0, Math.min(1, share)));
        }
        return bytes;
    }

    /**
     * The next batches, which the caller may change. The offset must be below the cut's end, and be 0 or where an earlier
     * read has ended. Empty batches stand for the offsets below the first segment. Blocks.
     */
    ByteBuffer read(long offset) throws IOException {
        long firstStored = cut.segments().isEmpty()
                ? cut.endOffset()
                : cut.segments().get(0).baseOffset();
        if (offset < firstStored) {
            return gap(offset, firstStored);
        }
        int found = Collections.binarySearch(Lists.transform(cut.segments(), RemoteSegment::baseOffset), offset);
        RemoteSegment segment = cut.segments().get(found >= 0 ? found : -found - 2);
        if (index == null || !segment.equals(indexed)) {
            index = objects.readIndex(id, segment);
            indexed = segment;
        }
        var blocks = new ArrayList<Block>();
        int bytes = 0;
        for (Block block :
                index.blocks().subList(index.blockAt(offset), index.blocks().size())) {
            if (bytes > 0 && (block.sizeBytes() > CHUNK_BYTES - bytes || block.baseOffset() >= cut.endOffset())) {
                break;
            }
            blocks.add(block);
            bytes += block.sizeBytes();
        }
        return trim(objects.readBlocks(id, segment, blocks, ByteBuffer.allocate(bytes)), offset, segment);
    }

    /** The first offset of a later leader epoch, or the limit if that is lower. Blocks. */
    long endOfEpoch(int epoch, long limit) throws IOException {
        long offset = cut.segments().stream()
                .filter(segment -> segment.lastEpoch() > epoch)
                .mapToLong(RemoteSegment::baseOffset)
                .findFirst()
                .orElse(limit);
        while (offset < limit) {
            for (RecordBatch batch : RecordBatches.in(read(offset))) {
                if (batch.leaderEpoch() > epoch) {
                    return Math.min(limit, batch.baseOffset());
                }
                offset = batch.nextOffset();
            }
        }
        return limit;
    }

    private ByteBuffer trim(ByteBuffer batches, long offset, RemoteSegment segment) throws StoreException {
        int start = 0;
        int size = 0;
        long next = offset;
        for (RecordBatch batch : RecordBatches.in(batches)) {
            if (batch.nextOffset() <= offset) {
                start += batch.sizeInBytes();
            } else if (batch.baseOffset() == next && batch.nextOffset() <= cut.endOffset()) {
                size += batch.sizeInBytes();
                next = batch.nextOffset();
            } else if (size == 0 && batch.isGap()) {
                return gap(offset, Math.min(batch.nextOffset(), cut.endOffset()));
            } else {
                break;
            }
        }
        if (size == 0) {
            throw StoreException.damaged(objects.keyOf(id, segment), "it has no batch at offset " + offset);
        }
        return batches.slice(start, size);
    }

    private static ByteBuffer gap(long from, long to) {
        return CompactedBatches.gap(from, Math.min(to, from + Integer.MAX_VALUE), 0, RecordBatch.NO_TIMESTAMP)
                .bytes();
    }
}
