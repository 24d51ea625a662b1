package io.millrace.storage.io;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An open file that grows at its end. Any thread may read and sync; the rest is for one thread at a time. */
public interface DiskFile extends Closeable {
    long size();

    /** Fills the target, or throws {@link EOFException}. */
    void read(long position, ByteBuffer target) throws IOException;

    /** Adds all the remaining bytes, or none. Leaves the buffer's position alone. */
    void append(ByteBuffer bytes) throws IOException;

    /** Cuts the file to this size, and gives back any space reserved beyond it. */
    void truncate(long size) throws IOException;

    void sync() throws IOException;

    /** Valid while this file is open. Null if the kernel does not know the file. */
    default @Nullable FileStart startAt(long position) {
        return null;
    }

    /** A mapping of at least the file's present size. The caller releases it; it outlives the file's closing. */
    Mapping map() throws IOException;
}
