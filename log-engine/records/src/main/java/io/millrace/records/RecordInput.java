package io.millrace.records;

import static io.millrace.records.InvalidBatchException.invalid;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The bytes of a batch's records: read in place if they are plain, else through a small window. */
final class RecordInput implements AutoCloseable {
    private static final int WINDOW_BYTES = 16 * 1024;

    private final @Nullable InputStream decompressed;
    private final ByteBuffer window;
    private final Runnable checkpoint;
    private int position;
    private int limit;
    private long bytesBeforeWindow;

    RecordInput(RecordBatch batch, Runnable checkpoint) {
        this.checkpoint = checkpoint;
        if (batch.compression() == Compression.NONE) {
            decompressed = null;
            window = batch.payload();
            limit = window.limit();
        } else {
            decompressed = Codecs.decompress(batch.compression(), batch.payload());
            window = ByteBuffer.allocate(WINDOW_BYTES);
        }
    }

    long bytesRead() {
        return bytesBeforeWindow + position;
    }

    /** Refuses a record that is too large, before anything is allocated for a false length. */
    void checkRecordSize(int bytes) {
        if (decompressed == null) {
            if (bytes > limit - position) {
                throw invalid("A record runs past the end of its batch");
            }
        } else if (bytes > RecordCursor.MAX_DECOMPRESSED_RECORD_BYTES) {
            throw InvalidBatchException.tooLarge("A decompressed record", RecordCursor.MAX_DECOMPRESSED_RECORD_BYTES);
        }
    }

    boolean isAtEnd() {
        return position == limit && !refill();
    }

    byte readByte() {
        requireMore();
        return window.get(position++);
    }

    int readVarint() {
        int zigzag = (int) readUnsigned(Integer.SIZE);
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    long readVarlong() {
        long zigzag = readUnsigned(Long.SIZE);
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    byte[] readBytes(int count) {
        var bytes = new byte[count];
        for (int done = 0; done < count; ) {
            requireMore();
            int step = Math.min(count - done, limit - position);
            window.get(position, bytes, done, step);
            position += step;
            done += step;
        }
        return bytes;
    }

    void skip(int count) {
        int left = count;
        while (left > limit - position) {
            left -= limit - position;
            position = limit;
            requireMore();
        }
        position += left;
    }

    /** Copies all unread bytes to the stream. */
    void transferTo(OutputStream out) throws IOException {
        while (!isAtEnd()) {
            checkpoint.run();
            out.write(readBytes(Math.min(limit - position, WINDOW_BYTES)));
        }
    }

    /** Copies the next record to the stream unchanged, with its length. */
    void transferRecordTo(OutputStream out) throws IOException {
        int size = readVarint();
        int zigzag = size << 1;
        for (; (zigzag & ~0x7F) != 0; zigzag >>>= 7) {
            out.write(zigzag | 0x80);
        }
        out.write(zigzag);
        for (int left = size; left > 0; left -= WINDOW_BYTES) {
            out.write(readBytes(Math.min(left, WINDOW_BYTES)));
        }
    }

    private long readUnsigned(int bits) {
        long value = 0;
        for (int shift = 0; shift < bits; shift += 7) {
            byte next = readByte();
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw invalid("A record holds a number that is too long");
    }

    private void requireMore() {
        if (isAtEnd()) {
            throw invalid("The batch ends before its last record does");
        }
    }

    private boolean refill() {
        if (decompressed == null) {
            return false;
        }
        checkpoint.run();
        bytesBeforeWindow += limit;
        position = 0;
        try {
            limit = decompressed.readNBytes(window.array(), 0, WINDOW_BYTES);
        } catch (IOException | RuntimeException e) {
            limit = 0;
            throw Codecs.undecodable(e);
        } catch (StackOverflowError e) {
            // The JDK's gzip stream recurses for each empty member.
            limit = 0;
            throw invalid("The records cannot be decompressed: they hold too many empty gzip members");
        }
        if (bytesBeforeWindow + limit > RecordCursor.MAX_DECOMPRESSED_BATCH_BYTES) {
            throw InvalidBatchException.tooLarge("The decompressed batch", RecordCursor.MAX_DECOMPRESSED_BATCH_BYTES);
        }
        return limit > 0;
    }

    @Override
    public void close() {
        if (decompressed != null) {
            try {
                decompressed.close();
            } catch (IOException e) {
                throw Codecs.undecodable(e);
            }
        }
    }
}
