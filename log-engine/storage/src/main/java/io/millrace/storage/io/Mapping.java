package io.millrace.storage.io;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/** A memory-mapped file, unmapped when its last holder releases it. Touching the bytes later could crash the JVM. */
public final class Mapping {
    private final ByteBuffer bytes;
    private final Runnable unmap;
    private final AtomicInteger holders = new AtomicInteger(1);

    /** The caller is the first holder. */
    public Mapping(ByteBuffer bytes, Runnable unmap) {
        this.bytes = bytes.asReadOnlyBuffer();
        this.unmap = unmap;
    }

    /** Read-only and shared: use absolute reads and slices. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Whether the range can be read without waiting for the disk. */
    public boolean isResident(int position, int length) {
        return !(bytes instanceof MappedByteBuffer mapped)
                || mapped.slice(position, length).isLoaded();
    }

    public Mapping retain() {
        if (holders.getAndIncrement() <= 0) {
            throw new IllegalStateException("The mapping is gone");
        }
        return this;
    }

    public void release() {
        if (holders.decrementAndGet() == 0) {
            unmap.run();
        }
    }
}
