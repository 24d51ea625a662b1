package io.millrace.storage.io;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** A real file, with the policy for mapping it ahead of its growth. */
final class LocalFile implements DiskFile {
    private static final long MIN_GROWING_MAPPING_BYTES = 16 << 20;
    private static final int MAPPING_GROWTH_FACTOR = 4;
    private static final int MAX_RESERVED_AHEAD_BYTES = 1 << 20;
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(64 << 10).asReadOnlyBuffer();

    private final FileChannel channel;
    private final AppendMethod appendMethod;
    private final LocalDisk.SyncRunner syncs;
    private long size;

    /** The length on disk. It exceeds the size only by zeros that were written to reserve blocks. */
    private long length;

    private boolean isGrowing;
    private @Nullable Mapping mapping;
    private ByteBuffer mapped = ByteBuffer.allocate(0);

    LocalFile(FileChannel channel, long size, AppendMethod appendMethod, LocalDisk.SyncRunner syncs) {
        this.channel = channel;
        this.syncs = syncs;
        this.appendMethod = appendMethod;
        this.size = size;
        this.length = size;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
        for (long next = position; target.hasRemaining(); ) {
            int count = channel.read(target, next);
            if (count < 0) {
                throw new EOFException("The file ends at position " + next);
            }
            next += count;
        }
    }

    @Override
    public void append(ByteBuffer bytes) throws IOException {
        long end = size + bytes.remaining();
        isGrowing = true;
        try {
            if (appendMethod == AppendMethod.MMAP) {
                reserve(end);
                cover(end);
                mapped.put((int) size, bytes, bytes.position(), bytes.remaining());
            } else {
                write(size, bytes.duplicate());
                length = end;
            }
        } catch (IOException e) {
            dropPartialWrite(e);
            throw e;
        }
        size = end;
    }

    @Override
    public void truncate(long newSize) throws IOException {
        channel.truncate(newSize);
        size = newSize;
        length = newSize;
    }

    /** On Linux this covers what was stored through a mapping, and through handles since closed. */
    @Override
    public void sync() throws IOException {
        syncs.run(() -> channel.force(false));
    }

    @Override
    public FileStart startAt(long position) {
        return new FileStart(channel, position);
    }

    @Override
    public Mapping map() throws IOException {
        return cover(size).retain();
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            replaceMapping(null, ByteBuffer.allocate(0));
            if (length > size) {
                channel.truncate(size);
            }
        }
    }

    private void write(long position, ByteBuffer bytes) throws IOException {
        for (long next = position; bytes.hasRemaining(); ) {
            next += channel.write(bytes, next);
        }
    }

    /** A store to a page that has no block is a SIGBUS on a full disk; writing zeros first makes it an exception. */
    private void reserve(long end) throws IOException {
        if (end <= length) {
            return;
        }
        long target = Math.min(end + Math.min(end, MAX_RESERVED_AHEAD_BYTES), Integer.MAX_VALUE);
        while (length < target) {
            int step = (int) Math.min(target - length, ZEROS.capacity());
            write(length, ZEROS.slice(0, step));
            length += step;
        }
    }

    private void dropPartialWrite(IOException failure) {
        try {
            truncate(size);
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
    }

    private Mapping cover(long end) throws IOException {
        if (mapping != null && mapped.capacity() >= end) {
            return mapping;
        }
        MappedByteBuffer buffer = isGrowing ? mapAhead() : mapFirst(length);
        var larger = new Mapping(buffer, () -> Unmapper.unmap(buffer));
        replaceMapping(larger, buffer);
        if (buffer.capacity() > length) {
            // Mapping extended the file. Once cut back, it grows into the mapping with each append.
            channel.truncate(length);
        }
        return larger;
    }

    private MappedByteBuffer mapAhead() throws IOException {
        long ahead = Math.max(MIN_GROWING_MAPPING_BYTES, length * MAPPING_GROWTH_FACTOR);
        try {
            return mapFirst(Math.min(ahead, Integer.MAX_VALUE));
        } catch (IOException e) {
            // A full disk or a limit on file size may forbid the extension, and reads must go on.
            channel.truncate(length);
            return mapFirst(length);
        }
    }

    private MappedByteBuffer mapFirst(long bytes) throws IOException {
        var mode = appendMethod == AppendMethod.MMAP ? FileChannel.MapMode.READ_WRITE : FileChannel.MapMode.READ_ONLY;
        return channel.map(mode, 0, bytes);
    }

    private void replaceMapping(@Nullable Mapping replacement, ByteBuffer buffer) {
        if (mapping != null) {
            mapping.release();
        }
        mapping = replacement;
        mapped = buffer;
    }
}
