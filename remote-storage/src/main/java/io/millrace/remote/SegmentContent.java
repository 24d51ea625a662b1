package io.millrace.remote;

import static java.util.Objects.requireNonNull;

import io.millrace.records.RecordBatch;
import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.store.ObjectStore;
import io.millrace.storage.producer.TransactionIndex.Abort;
import io.millrace.storage.read.LogSpan;
import io.millrace.storage.read.LogSpan.BatchSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a segment's object. It is first shown the batches' headers, from which it builds the index. The batches
 * themselves are read and checked as they are sent, so the store never gets a damaged one.
 */
public final class SegmentContent implements LogSpan.HeaderVisitor {
    /** A consumer's default {@code max.partition.fetch.bytes}. A larger batch is a block of its own. */
    static final int MAX_BLOCK_BYTES = 1 << 20;

    /** Direct, so that a block goes from file to file without a copy on the heap. */
    private static final ThreadLocal<ByteBuffer> SPARE_BUFFER =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(MAX_BLOCK_BYTES));

    private record BlockStart(BatchSource source, int position, long offset) {}

    private final List<Block> blocks = new ArrayList<>();
    private final List<BlockStart> starts = new ArrayList<>();
    private final List<Abort> aborts = new ArrayList<>();

    /** By producer id, where in {@code aborts} its transaction without a marker is. */
    private final Map<Long, Integer> unmarked = new HashMap<>();

    private final CRC32C checksum = new CRC32C();
    private int dataBytes;
    private int blockBytes;
    private long blockMaxTimestamp = RecordBatch.NO_TIMESTAMP;
    private long endOffset;
    private int lastEpoch;

    @Override
    public void visit(RecordBatch header, boolean isAborted, BatchSource source, int position) {
        if (blockBytes > 0
                && (header.sizeInBytes() > MAX_BLOCK_BYTES - blockBytes
                        || !source.equals(starts.get(blocks.size()).source()))) {
            endBlock();
        }
        if (blockBytes == 0) {
            starts.add(new BlockStart(source, position, header.baseOffset()));
        }
        Block.addToChecksum(checksum, header);
        blockBytes += header.sizeInBytes();
        blockMaxTimestamp = Math.max(blockMaxTimestamp, header.maxTimestamp());
        endOffset = header.nextOffset();
        lastEpoch = header.leaderEpoch();
        long producerId = header.producerId();
        if (isAborted && unmarked.putIfAbsent(producerId, aborts.size()) == null) {
            aborts.add(new Abort(producerId, header.baseOffset(), Long.MAX_VALUE));
        } else if (header.isControl() && unmarked.containsKey(producerId)) {
            int at = requireNonNull(unmarked.remove(producerId));
            aborts.set(at, new Abort(producerId, aborts.get(at).firstOffset(), header.baseOffset()));
        }
    }

    /** Call it once, after the last header. The newest time applies only if no record has a timestamp. */
    public RemoteIndex toIndex(long newestMs, long cleanedOffset, boolean isProvisional) {
        endBlock();
        long maxTimestamp = blocks.stream().mapToLong(Block::maxTimestamp).max().orElseThrow();
        return new RemoteIndex(
                blocks, aborts, lastEpoch, maxTimestamp < 0 ? newestMs : maxTimestamp, cleanedOffset, isProvisional);
    }

    ObjectStore.Chunks open(RemoteIndex index) {
        return new ObjectStore.Chunks() {
            private @Nullable ByteBuffer buffer;
            private int next;

            @Override
            public @Nullable ByteBuffer next() throws IOException {
                if (next >= blocks.size()) {
                    return next++ == blocks.size() ? ByteBuffer.wrap(index.encode()) : null;
                }
                if (buffer == null) {
                    buffer = SPARE_BUFFER.get();
                    SPARE_BUFFER.remove();
                }
                return readBlock(next++, buffer);
            }

            @Override
            public void close() {
                if (buffer != null) {
                    SPARE_BUFFER.set(buffer);
                    buffer = null;
                }
            }
        };
    }

    private ByteBuffer readBlock(int number, ByteBuffer spare) throws IOException {
        Block block = blocks.get(number);
        BlockStart start = starts.get(number);
        ByteBuffer bytes =
                spare.capacity() >= block.sizeBytes() ? spare.clear() : ByteBuffer.allocate(block.sizeBytes());
        start.source().read(start.position(), bytes.limit(block.sizeBytes()));
        if (!block.isIntact(bytes.rewind())) {
            throw start.source().damaged(start.position(), block.damage());
        }
        return bytes;
    }

    private void endBlock() {
        long baseOffset = starts.get(blocks.size()).offset();
        blocks.add(
                new Block(baseOffset, endOffset, dataBytes, blockBytes, blockMaxTimestamp, (int) checksum.getValue()));
        dataBytes = Math.addExact(dataBytes, blockBytes);
        blockBytes = 0;
        blockMaxTimestamp = RecordBatch.NO_TIMESTAMP;
        checksum.reset();
    }
}
