package io.millrace.storage.inspect;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.OptionalLong;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Walks a segment file for a tool. Unlike {@code BatchScanner} it goes on past a failed CRC or a gap. It only reads,
 * and neither locks nor maps, so a node may be writing the file; what is appended after the opening is left out.
 */
public final class SegmentInspector implements AutoCloseable {
    private static final int WINDOW_BYTES = 1 << 20;

    /** A batch's header; {@link #whole} reads its records. Valid until the next call of {@link #next}. */
    public record Found(long position, RecordBatch header, boolean isCrcValid) {}

    /** What follows the last whole batch. Appending through a mapping reserves zeros there. */
    public record Tail(long bytes, boolean isAllZeros) {}

    private final Path path;
    private final FileChannel channel;
    private final long size;
    private final ByteBuffer window = ByteBuffer.allocate(WINDOW_BYTES).limit(0);
    private final ByteBuffer headerBytes = ByteBuffer.allocate(RecordBatch.HEADER_BYTES);
    private long windowPosition;
    private long position;

    public SegmentInspector(Path path) throws IOException {
        this.path = path;
        this.size = Files.size(path);
        this.channel = FileChannel.open(path, StandardOpenOption.READ);
    }

    public long size() {
        return size;
    }

    /** By the file's name or, if that was changed, its first batch. */
    public long baseOffset() throws IOException {
        OptionalLong named = PartitionDirectory.offsetInName(path);
        if (named.isPresent()) {
            return named.getAsLong();
        }
        RecordBatch first = headerAt(0);
        return first == null ? 0 : first.baseOffset();
    }

    /** Null once no whole batch follows. */
    public @Nullable Found next() throws IOException {
        Found found = read();
        if (found == null || !found.isCrcValid()) {
            // The window may have caught a batch while it was being written.
            window.limit(0);
            found = read();
        }
        if (found != null) {
            position += found.header().sizeInBytes();
        }
        return found;
    }

    /** The batch with its records. It is copied to the heap if it is larger than the window. */
    public RecordBatch whole(Found found) throws IOException {
        int bytes = found.header().sizeInBytes();
        if (bytes > Runtime.getRuntime().maxMemory() / 4) {
            throw new IOException("a batch of " + bytes + " bytes needs a heap of four times that size");
        }
        ByteBuffer batch = bytes <= WINDOW_BYTES
                ? load(found.position(), bytes)
                : fill(ByteBuffer.allocate(bytes), found.position());
        if (batch.remaining() < bytes) {
            throw new EOFException("the file is shorter than it was");
        }
        return RecordBatch.at(batch, 0);
    }

    /** Call it once {@link #next} has returned null. */
    public Tail tail() throws IOException {
        long end = Math.min(size, channel.size());
        boolean isAllZeros = true;
        for (long at = position; isAllZeros && at < end; at += WINDOW_BYTES) {
            ByteBuffer bytes = load(at, (int) Math.min(WINDOW_BYTES, end - at));
            isAllZeros = bytes.equals(ByteBuffer.allocate(bytes.remaining()));
        }
        // A batch that is whole by now was only being written.
        RecordBatch header = RecordBatch.at(fill(headerBytes.clear(), position), 0);
        boolean hasGrown =
                headerBytes.limit() == RecordBatch.HEADER_BYTES && header.isWholeWithin(channel.size() - position);
        return new Tail(hasGrown ? 0 : Math.max(0, end - position), isAllZeros);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    /** Null unless a whole batch starts there. */
    @Nullable
    RecordBatch headerAt(long at) throws IOException {
        ByteBuffer bytes = load(at, RecordBatch.HEADER_BYTES);
        if (bytes.remaining() < RecordBatch.HEADER_BYTES) {
            return null;
        }
        RecordBatch header = RecordBatch.at(headerBytes.clear().put(bytes), 0);
        return header.isWholeWithin(size - at) ? header : null;
    }

    private @Nullable Found read() throws IOException {
        RecordBatch header = headerAt(position);
        if (header == null) {
            return null;
        }
        // In pieces, so that a damaged length cannot decide how much is allocated.
        var crc = new CRC32C();
        long end = position + header.sizeInBytes();
        for (long at = position; at < end; at += WINDOW_BYTES) {
            int wanted = (int) Math.min(WINDOW_BYTES, end - at);
            ByteBuffer piece = load(at, wanted);
            if (piece.remaining() < wanted) {
                return null;
            }
            crc.update(piece.position(at == position ? RecordBatch.UNCHECKED_BYTES : 0));
        }
        return new Found(position, header, (int) crc.getValue() == header.storedCrc());
    }

    /** A view of so many bytes, or of fewer if the file ends first. */
    private ByteBuffer load(long at, int bytes) throws IOException {
        if (at < windowPosition || at + bytes > windowPosition + window.limit()) {
            windowPosition = at;
            fill(window.clear(), at);
        }
        int start = (int) (at - windowPosition);
        return window.slice(start, Math.min(bytes, window.limit() - start));
    }

    private ByteBuffer fill(ByteBuffer target, long from) throws IOException {
        int count = 0;
        while (target.hasRemaining() && count >= 0) {
            count = channel.read(target, from + target.position());
        }
        return target.flip();
    }
}
