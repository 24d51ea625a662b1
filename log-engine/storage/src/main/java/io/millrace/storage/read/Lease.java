package io.millrace.storage.read;

import io.millrace.storage.io.FileStart;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Whole batches in a segment's mapping, or in a buffer of their own. Until the lease is closed they stay mapped and unchanged, even if the log is
 * truncated or deleted.
 */
public final class Lease implements AutoCloseable {
    /** Holds no batch, and its next offset is -1. */
    public static final Lease EMPTY = new Lease(ByteBuffer.allocateDirect(0).asReadOnlyBuffer(), -1, () -> {});

    private final ByteBuffer bytes;
    private final long nextOffset;
    private final @Nullable FileStart fileStart;
    private final Runnable release;
    private final AtomicInteger holders;
    private final AtomicBoolean isClosed = new AtomicBoolean();

    Lease(ByteBuffer bytes, long nextOffset, Runnable release) {
        this(bytes, null, nextOffset, release, new AtomicInteger(1));
    }

    Lease(ByteBuffer bytes, @Nullable FileStart fileStart, long nextOffset, Runnable release) {
        this(bytes, fileStart, nextOffset, release, new AtomicInteger(1));
    }

    private Lease(
            ByteBuffer bytes, @Nullable FileStart fileStart, long nextOffset, Runnable release, AtomicInteger holders) {
        this.bytes = bytes;
        this.fileStart = fileStart;
        this.nextOffset = nextOffset;
        this.release = release;
        this.holders = holders;
    }

    /** Batches in a buffer of their own, which is released when the last lease on it is closed. */
    public static Lease owning(ByteBuffer buffer, long nextOffset, Runnable release) {
        return new Lease(buffer.slice().asReadOnlyBuffer(), nextOffset, release);
    }

    /** Some of the batches, in place of this lease. */
    public Lease narrowTo(int position, int size, long newNextOffset) {
        return new Lease(bytes().slice(position, size), newNextOffset, this::close);
    }

    /** A second lease on the same batches, which is closed on its own. This one must be open. */
    public Lease share() {
        if (isClosed.get()) {
            throw new IllegalStateException("The lease is closed");
        }
        holders.incrementAndGet();
        return new Lease(bytes, fileStart, nextOffset, release, holders);
    }

    /** Where the batches start in their file, which stays open as long as the lease. Null if they are not there as they are. */
    public @Nullable FileStart fileStart() {
        return fileStart;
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
        if (!isClosed.get() && isClosed.compareAndSet(false, true) && holders.decrementAndGet() == 0) {
            release.run();
        }
    }
}
