package io.millrace.remote;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** Writes and reads one cluster's segments in a store, and checks all that it reads. Every method blocks. */
public record SegmentObjects(ObjectStore store, ObjectKeys keys) {
    /** Far more than a real index has, so that a damaged size allocates little. */
    private static final int MAX_INDEX_BYTES = 16 << 20;

    public void write(PartitionId id, RemoteSegment segment, SegmentContent content, RemoteIndex index)
            throws IOException {
        store.put(keyOf(id, segment), (long) segment.dataBytes() + segment.indexBytes(), () -> content.open(index));
    }

    public RemoteIndex readIndex(PartitionId id, RemoteSegment segment) throws IOException {
        String key = keyOf(id, segment);
        RemoteIndex index = readIndex(key, segment.dataBytes(), segment.indexBytes());
        if (!index.toSegment(segment.sequence(), segment.nonce()).equals(segment)) {
            throw StoreException.damaged(key, "its index is of another segment");
        }
        return index;
    }

    /** Fills a buffer of the size of these consecutive blocks, and leaves it ready to be read. */
    public ByteBuffer readBlocks(PartitionId id, RemoteSegment segment, List<Block> blocks, ByteBuffer target)
            throws IOException {
        String key = keyOf(id, segment);
        int start = blocks.get(0).position();
        store.read(key, start, target);
        for (Block block : blocks) {
            if (!block.isIntact(target.slice(block.position() - start, block.sizeBytes()))) {
                throw StoreException.damaged(key, block.damage());
            }
        }
        return target.rewind();
    }

    /** What an object says of itself, for one that the metadata does not list. */
    public RemoteSegment describe(SegmentName name, long sizeBytes) throws IOException {
        String key = keys.of(name);
        ByteBuffer footer = ByteBuffer.allocate(RemoteIndex.FOOTER_BYTES);
        store.read(key, Math.max(0, sizeBytes - footer.capacity()), footer);
        int indexBytes = footer.getInt(0);
        if (indexBytes <= 0 || indexBytes > Math.min(sizeBytes, MAX_INDEX_BYTES)) {
            throw StoreException.damaged(key, "it does not end with an index");
        }
        return readIndex(key, sizeBytes - indexBytes, indexBytes).toSegment(name.sequence(), name.nonce());
    }

    public String keyOf(PartitionId id, RemoteSegment segment) {
        return keys.of(SegmentName.of(id, segment));
    }

    private RemoteIndex readIndex(String key, long position, int sizeBytes) throws IOException {
        var bytes = new byte[sizeBytes];
        store.read(key, position, ByteBuffer.wrap(bytes));
        return RemoteIndex.decode(key, bytes);
    }
}
