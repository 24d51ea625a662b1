package io.millrace.storage.segment;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/**
 * Walks a segment's batches with positional reads, which, unlike a mapping, neither stall the JVM on a cold page nor
 * crash it on a shortened file. Safe on garbage: it throws {@link CorruptLogException} and stays where it was.
 */
public final class BatchScanner implements AutoCloseable {
    private static final int WINDOW_BYTES = 64 << 10;

    /** Beyond this size, reading ahead would fetch mostly bytes that a walk over headers skips. */
    private static final int SMALL_BATCH_BYTES = 4 << 10;

    private final Path path;
    private final SegmentFile.Use use;
    private final long endPosition;
    private final ByteBuffer headerBytes = ByteBuffer.allocate(Marker.BATCH_BYTES);
    private final RecordBatch header = RecordBatch.at(headerBytes, 0);
    private final ByteBuffer window;
    private long windowPosition;
    private OffsetPosition next;

    public BatchScanner(SegmentFile file, OffsetPosition from, long endPosition) throws IOException {
        this.path = file.path();
        this.next = from;
        this.endPosition = endPosition;
        this.window = ByteBuffer.allocate((int) Math.max(0, Math.min(WINDOW_BYTES, endPosition - from.position())))
                .limit(0);
        this.use = file.use();
    }

    public boolean hasNext() {
        return next.position() < endPosition;
    }

    /** The header alone, or all of a marker. Valid until the next call. */
    public RecordBatch nextHeader() throws IOException {
        readHeader(header.sizeInBytes() > SMALL_BATCH_BYTES ? RecordBatch.HEADER_BYTES : WINDOW_BYTES);
        next = next.after(header);
        return header;
    }

    /** Like {@link #nextHeader}, after checking the batch's CRC. */
    public RecordBatch nextChecked() throws IOException {
        readHeader(WINDOW_BYTES);
        checkCrc(next.position());
        next = next.after(header);
        return header;
    }

    /** Checks the leader epoch of the batch that was returned last, since the CRC does not cover it. */
    public void checkEpochFollows(int previousEpoch) throws CorruptLogException {
        if (header.leaderEpoch() < previousEpoch) {
            throw new CorruptLogException(
                    path,
                    next.position() - header.sizeInBytes(),
                    "leader epoch " + header.leaderEpoch() + " follows " + previousEpoch);
        }
    }

    public void checkEpochIs(int epoch) throws CorruptLogException {
        if (header.leaderEpoch() != epoch) {
            throw new CorruptLogException(
                    path,
                    next.position() - header.sizeInBytes(),
                    "the batch has leader epoch " + header.leaderEpoch() + " instead of " + epoch);
        }
    }

    /** A checked copy of the batch whose header was returned last. */
    public RecordBatch wholeBatch() throws IOException {
        int position = next.position() - header.sizeInBytes();
        // Check the CRC first, so that a damaged length cannot decide how much is allocated.
        checkCrc(position);
        ByteBuffer bytes = ByteBuffer.allocate(header.sizeInBytes());
        read(position, bytes);
        return RecordBatch.at(bytes, 0);
    }

    @Override
    public void close() {
        use.close();
    }

    private void readHeader(int readAheadBytes) throws IOException {
        if (endPosition - next.position() >= RecordBatch.HEADER_BYTES) {
            int start = load(next.position(), RecordBatch.HEADER_BYTES, readAheadBytes);
            window.get(start, headerBytes.array(), 0, RecordBatch.HEADER_BYTES);
        }
        next.check(header, path, Math.min(endPosition, Integer.MAX_VALUE));
        if (header.isControl()) {
            readMarker(readAheadBytes);
        }
    }

    private void readMarker(int readAheadBytes) throws IOException {
        if (header.sizeInBytes() == Marker.BATCH_BYTES) {
            int start = load(next.position(), Marker.BATCH_BYTES, Math.max(readAheadBytes, Marker.BATCH_BYTES));
            window.get(start, headerBytes.array());
            if (header.isCrcValid()) {
                return;
            }
        }
        throw new CorruptLogException(path, next.position(), "the marker at offset " + next.offset() + " is damaged");
    }

    private void checkCrc(int batchPosition) throws IOException {
        var crc = new CRC32C();
        long end = (long) batchPosition + header.sizeInBytes();
        for (long position = (long) batchPosition + RecordBatch.UNCHECKED_BYTES; position < end; ) {
            int start = load(position, 1, WINDOW_BYTES);
            int count = (int) Math.min(window.limit() - start, end - position);
            crc.update(window.array(), start, count);
            position += count;
        }
        if ((int) crc.getValue() != header.storedCrc()) {
            throw new CorruptLogException(
                    path, batchPosition, "the batch at offset " + header.baseOffset() + " fails its CRC");
        }
    }

    /** Brings a range into the window, and returns where it starts there. */
    private int load(long position, int neededBytes, int wantedBytes) throws IOException {
        if (position < windowPosition || position + neededBytes > windowPosition + window.limit()) {
            windowPosition = position;
            int length = (int) Math.min(Math.min(wantedBytes, window.capacity()), endPosition - position);
            read(position, window.clear().limit(length));
        }
        return (int) (position - windowPosition);
    }

    private void read(long position, ByteBuffer target) throws IOException {
        try {
            use.file().read(position, target);
        } catch (EOFException e) {
            var shortened = new CorruptLogException(path, position, "the file is shorter than it was");
            shortened.initCause(e);
            throw shortened;
        }
    }
}
