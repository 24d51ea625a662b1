package io.millrace.records;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/**
 * Decompresses snappy as clients send it: one raw block, or xerial's header and then blocks with their lengths. The
 * library checks that a block's claimed size is possible, but that may still be over twenty times the batch's.
 */
final class SnappyBlocks extends InputStream {
    private static final long XERIAL_MAGIC = 0x82534E4150505900L;
    private static final int XERIAL_HEADER_BYTES = 16;

    private final ByteBuffer payload;
    private final boolean isFramed;
    private byte[] compressed = new byte[0];
    private ByteBuffer block = ByteBuffer.allocate(0);

    SnappyBlocks(ByteBuffer payload) throws IOException {
        this.payload = payload;
        isFramed = isAtHeader();
        nextBlock();
    }

    @Override
    public int read() throws IOException {
        return hasMore() ? block.get() & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (length > 0 && !hasMore()) {
            return -1;
        }
        int count = Math.min(length, block.remaining());
        block.get(target, offset, count);
        return count;
    }

    private boolean hasMore() throws IOException {
        while (!block.hasRemaining() && payload.hasRemaining()) {
            nextBlock();
        }
        return block.hasRemaining();
    }

    private boolean isAtHeader() {
        return payload.remaining() >= XERIAL_HEADER_BYTES && payload.getLong(payload.position()) == XERIAL_MAGIC;
    }

    private void nextBlock() throws IOException {
        if (isAtHeader()) {
            payload.position(payload.position() + XERIAL_HEADER_BYTES);
        }
        int length = isFramed ? payload.getInt() : payload.remaining();
        if (length <= 0 || length > payload.remaining()) {
            throw new IOException("a snappy block of " + length + " bytes does not fit the batch");
        }
        if (compressed.length < length) {
            compressed = new byte[length];
        }
        payload.get(compressed, 0, length);
        makeRoom(Snappy.uncompressedLength(compressed, 0, length));
        block.clear().limit(Snappy.uncompress(compressed, 0, length, block.array(), 0));
    }

    private void makeRoom(int claimedBytes) {

        if (claimedBytes > RecordCursor.MAX_DECOMPRESSED_RECORD_BYTES) {
            throw InvalidBatchException.tooLarge("A snappy block", RecordCursor.MAX_DECOMPRESSED_RECORD_BYTES);
        }
        if (block.capacity() < claimedBytes) {
            block = ByteBuffer.allocate(claimedBytes);
        }
    }
}
