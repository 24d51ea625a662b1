package io.millrace.records;

import java.io.OutputStream;
import java.nio.ByteBuffer;

/** A heap buffer that grows up to a limit while a batch is written into it. */
final class BatchSink extends OutputStream {
    private static final int INITIAL_BYTES = 512;

    private final int maxBytes;
    private ByteBuffer buffer;

    BatchSink(int maxBytes) {
        this(INITIAL_BYTES, maxBytes);
    }

    BatchSink(int capacity, int maxBytes) {
        this.buffer = ByteBuffer.allocate(capacity);
        this.maxBytes = maxBytes;
    }

    /** The buffer, positioned after what has been written. */
    ByteBuffer written() {
        return buffer;
    }

    /** Like {@link #written}, after making room for this many more bytes. */
    ByteBuffer reserve(long bytes) {
        long needed = buffer.position() + bytes;
        if (needed > maxBytes) {
            throw InvalidBatchException.tooLarge("The batch", maxBytes);
        }
        if (needed > buffer.capacity()) {
            growTo((int) Math.min(Math.max(needed, 2L * buffer.capacity()), maxBytes));
        }
        return buffer;
    }

    void growTo(int capacity) {
        buffer = ByteBuffer.allocate(capacity).put(buffer.flip());
    }

    @Override
    public void write(int value) {
        reserve(1).put((byte) value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        reserve(length).put(bytes, offset, length);
    }
}
