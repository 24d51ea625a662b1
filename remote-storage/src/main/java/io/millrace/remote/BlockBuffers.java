package io.millrace.remote;

import io.millrace.storage.io.Unmapper;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The direct memory of blocks. Buffers of the usual size are used again, since the kernel takes as long to provide
 * fresh pages as a read takes to fill them. Thread-safe.
 */
final class BlockBuffers {
    private static final int USUAL_BYTES = SegmentContent.MAX_BLOCK_BYTES;

    private final Deque<ByteBuffer> spare = new ArrayDeque<>();
    private long takenBytes;

    static int capacityFor(int sizeBytes) {
        return sizeBytes > USUAL_BYTES / 2 ? Math.max(sizeBytes, USUAL_BYTES) : sizeBytes;
    }

    /** Its limit is the size. */
    ByteBuffer take(int sizeBytes) {
        int capacity = capacityFor(sizeBytes);
        ByteBuffer used;
        synchronized (this) {
            takenBytes += capacity;
            used = spare.poll();
        }
        if (used != null && capacity == USUAL_BYTES) {
            return used.clear().limit(sizeBytes);
        }
        // Or spare buffers would stay beside a cache that is full of blocks of other sizes.
        if (used != null) {
            free(used);
        }
        return ByteBuffer.allocateDirect(capacity).limit(sizeBytes);
    }

    synchronized void giveBack(ByteBuffer buffer) {
        takenBytes -= buffer.capacity();
        if (buffer.capacity() == USUAL_BYTES) {
            spare.push(buffer);
        } else {
            free(buffer);
        }
    }

    /** Includes the blocks that the cache has dropped and responses still hold. */
    synchronized long takenBytes() {
        return takenBytes;
    }

    synchronized void freeSpare() {
        spare.forEach(BlockBuffers::free);
        spare.clear();
    }

    private static void free(ByteBuffer buffer) {
        Unmapper.unmap((MappedByteBuffer) buffer);
    }
}
