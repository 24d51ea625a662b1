package io.millrace.storage.read;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Whole batches in a segment's mapping. Until the lease is closed they stay mapped and unchanged, even if the log is
 * truncated or deleted.
 */
public final class Lease implements AutoCloseable {
    /** Holds no batch, and its next offset is -1. */
    public static final Lease EMPTY = new Lease(ByteBuffer.allocateDirect(0).asReadOnlyBuffer(), -1, () -> {});

    private final ByteBuffer bytes;
    private final long nextOffset;
    private final Runnable release;
    private final AtomicBoolean isClosed = new AtomicBoolean();

    Lease(ByteBuffer bytes, long nextOffset, Runnable release) {
        this.bytes = bytes;
        this.nextOffset = nextOffset;
        this.release = release;
    }

    /** A new read-only view, which must not be touched after {@link #close}. */
    public ByteBuffer bytes() {
        if (isClosed.get() && !isEmpty()) {
            throw new IllegalStateException("The lease is closed");
        }
        return bytes.duplicate();
    }

    public int sizeInBytes() {
        return bytes.limit();
    }

    public boolean isEmpty() {
        return sizeInBytes() == 0;
    }

    /** The offset after the last batch. */
    public long nextOffset() {
        return nextOffset;
    }

    /** Any thread may call it, any number of times. */
    @Override
    public void close() {
        if (isClosed.compareAndSet(false, true)) {
            release.run();
        }
    }
}
