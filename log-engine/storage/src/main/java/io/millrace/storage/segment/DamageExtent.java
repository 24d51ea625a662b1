package io.millrace.storage.segment;

import static java.util.Objects.requireNonNull;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Works out where damage in a segment file ends. It follows the damaged batch's own header as far as that can be
 * confirmed, and only then searches the bytes, since a record's value may itself look like a batch.
 */
public final class DamageExtent {
    private static final int WINDOW_BYTES = 64 << 10;
    private static final int LENGTH_AT = 8;
    private static final int MAGIC_AT = 16;
    private static final int LAST_OFFSET_DELTA_AT = 23;
    private static final int RECORD_COUNT_AT = 57;
    private static final byte MAGIC = 2;

    /** The CRC-32C polynomial, with its bits reversed. */
    private static final int POLYNOMIAL = 0x82F63B78;

    private final DiskFile file;
    private final int size;
    private final long endOffset;
    private final ByteBuffer window = ByteBuffer.allocate(WINDOW_BYTES);

    /** {@code endOffset} is where the segment ends, or Long.MAX_VALUE if that is not known. */
    public DamageExtent(DiskFile file, int size, long endOffset) {
        this.file = file;
        this.size = size;
        this.endOffset = endOffset;
    }

    /**
     * The damaged range that begins here, with the leader epoch that its header claims. Null if its end cannot be
     * found.
     */
    @Nullable
    DamagedRange from(OffsetPosition at) throws IOException {
        ByteBuffer head = headAt(at.position());
        if (head == null) {
            return null;
        }
        DamagedRange range = restored(at, head);
        if (range != null) {
            return range;
        }
        var header = RecordBatch.at(head, 0);
        DamagedRange claimed = claimedBy(at, header);
        if (claimed != null && isConfirmed(claimed.to(), header)) {
            return claimed;
        }
        range = untilNextIntactBatch(at);
        // Nothing intact follows, as when a power loss has torn the next write.
        return range == null && hasConsistentCount(header) ? claimed : range;
    }

    /** Whether the damage is one flipped bit. A power loss cannot cause that, since it spoils whole sectors. */
    boolean isFlippedBit(DamagedRange range) throws IOException {
        if (range.restoredHead() != null || range.producerId() == DamagedRange.ANY_PRODUCER) {
            return range.restoredHead() != null;
        }
        int difference = crcDifference(
                range.from().position(), requireNonNull(headAt(range.from().position())));
        // What one bit does to a CRC depends only on how far it lies from the end.
        int effect = 1;
        for (long bits = 0; bits < (long) range.sizeInBytes() * Byte.SIZE && effect != difference; bits++) {
            effect = (effect >>> 1) ^ (-(effect & 1) & POLYNOMIAL);
        }
        return effect == difference || Integer.bitCount(difference) == 1;
    }

    /** A copy of the header there, or of as many bytes as a marker has. Null if the file ends first. */
    public @Nullable ByteBuffer headAt(long position) throws IOException {
        if (position < 0 || size - position < RecordBatch.HEADER_BYTES) {
            return null;
        }
        ByteBuffer head = ByteBuffer.allocate((int) Math.min(Marker.BATCH_BYTES, size - position));
        file.read(position, head);
        return head.flip();
    }

    /** The range of one batch whose CRC matches once a field of its header is corrected, or null. */
    private @Nullable DamagedRange restored(OffsetPosition at, ByteBuffer found) throws IOException {
        for (ByteBuffer head : corrections(at, found)) {
            var header = RecordBatch.at(head, 0);
            long claimedOffset = header.baseOffset();
            header.stamp(at.offset(), header.leaderEpoch());
            if (header.isWholeWithin((long) size - at.position())
                    && header.nextOffset() <= endOffset
                    && (claimedOffset == at.offset() || belongsHere(at, header, claimedOffset))
                    && isCrcValid(at.position(), head)) {
                head.limit(Math.min(head.limit(), header.sizeInBytes()));
                return new DamagedRange(at, at.after(header), header.leaderEpoch(), head, header.producerId());
            }
        }
        return null;
    }

    private List<ByteBuffer> corrections(OffsetPosition at, ByteBuffer found) throws IOException {
        var header = RecordBatch.at(found, 0);
        var heads = new ArrayList<ByteBuffer>();
        heads.add(copy(found).put(MAGIC_AT, MAGIC));
        if (!hasConsistentCount(header)) {
            heads.add(copy(found).putInt(LAST_OFFSET_DELTA_AT, header.recordCount() - 1));
            heads.add(copy(found).putInt(RECORD_COUNT_AT, found.getInt(LAST_OFFSET_DELTA_AT) + 1));
        }
        if (!startsAt((long) at.position() + header.sizeInBytes(), header.nextOffset())) {
            for (int bit = 0; bit < Integer.SIZE; bit++) {
                heads.add(copy(found).putInt(LENGTH_AT, found.getInt(LENGTH_AT) ^ (1 << bit)));
            }
        }
        // A lost marker would cost its whole transaction. Among so few bits, the CRC singles out the flipped one.
        if (header.sizeInBytes() == Marker.BATCH_BYTES && found.limit() == Marker.BATCH_BYTES) {
            for (int bit = (MAGIC_AT + 1) * Byte.SIZE; bit < Marker.BATCH_BYTES * Byte.SIZE; bit++) {
                int index = bit / Byte.SIZE;
                heads.add(copy(found).put(index, (byte) (found.get(index) ^ (1 << (bit % Byte.SIZE)))));
            }
        }
        return heads;
    }

    /** Tells a batch with a damaged base offset from an intact one that lies in the wrong place. */
    private boolean belongsHere(OffsetPosition at, RecordBatch corrected, long claimedOffset) throws IOException {
        OffsetPosition next = at.after(corrected);
        return startsAt(next.position(), next.offset())
                || (endsAt(next.position()) && Long.bitCount(claimedOffset ^ at.offset()) == 1);
    }

    /** The range of one batch as its own header describes it, or null if that header is implausible. */
    private @Nullable DamagedRange claimedBy(OffsetPosition at, RecordBatch header) {
        if (header.baseOffset() != at.offset()
                || !header.isWholeWithin((long) size - at.position())
                || header.nextOffset() > endOffset) {
            return null;
        }
        return new DamagedRange(at, at.after(header), header.leaderEpoch(), null, header.producerId());
    }

    private boolean isConfirmed(OffsetPosition next, RecordBatch header) throws IOException {
        return startsAt(next.position(), next.offset())
                || (endsAt(next.position()) && (hasConsistentCount(header) || next.offset() == endOffset));
    }

    private @Nullable DamagedRange untilNextIntactBatch(OffsetPosition at) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(WINDOW_BYTES);
        for (long start = at.position();
                size - start >= RecordBatch.HEADER_BYTES;
                start += WINDOW_BYTES - RecordBatch.HEADER_BYTES) {
            file.read(start, bytes.clear().limit((int) Math.min(WINDOW_BYTES, size - start)));
            for (int index = 0; index + RecordBatch.HEADER_BYTES <= bytes.limit(); index++) {
                if (bytes.get(index + MAGIC_AT) == MAGIC
                        && resumes(at, RecordBatch.at(bytes, index), (int) start + index)) {
                    var to = new OffsetPosition(RecordBatch.at(bytes, index).baseOffset(), (int) start + index);
                    return new DamagedRange(at, to, -1, null, DamagedRange.ANY_PRODUCER);
                }
            }
        }
        return null;
    }

    private boolean resumes(OffsetPosition damaged, RecordBatch header, int position) throws IOException {
        if (!header.isWholeWithin((long) size - position)
                || header.baseOffset() <= damaged.offset()
                || header.baseOffset() - damaged.offset() > Integer.MAX_VALUE
                || header.nextOffset() > endOffset) {
            return false;
        }
        int next = position + header.sizeInBytes();
        return (startsAt(next, header.nextOffset()) || endsAt(next))
                && isCrcValid(position, requireNonNull(headAt(position)));
    }

    private boolean startsAt(long position, long offset) throws IOException {
        ByteBuffer head = headAt(position);
        return head != null && RecordBatch.at(head, 0).baseOffset() == offset;
    }

    /** Zeros are space that was reserved, or never written. */
    private boolean endsAt(int position) throws IOException {
        ByteBuffer head = headAt(position);
        return head == null || head.equals(ByteBuffer.allocate(head.limit()));
    }

    private boolean isCrcValid(int position, ByteBuffer head) throws IOException {
        return crcDifference(position, head) == 0;
    }

    /**
     * The XOR of the stored and the computed CRC of the batch at a position, with {@code head} in place of its header.
     */
    private int crcDifference(int position, ByteBuffer head) throws IOException {
        var header = RecordBatch.at(head, 0);
        int headBytes = Math.min(head.limit(), header.sizeInBytes());
        var crc = new CRC32C();
        crc.update(head.slice(RecordBatch.UNCHECKED_BYTES, headBytes - RecordBatch.UNCHECKED_BYTES));
        long end = (long) position + header.sizeInBytes();
        for (long next = (long) position + headBytes; next < end; next += WINDOW_BYTES) {
            file.read(next, window.clear().limit((int) Math.min(WINDOW_BYTES, end - next)));
            crc.update(window.flip());
        }
        return (int) crc.getValue() ^ header.storedCrc();
    }

    /** The record count matches the offset range in every batch that compaction has not changed. */
    private static boolean hasConsistentCount(RecordBatch header) {
        return header.nextOffset() - header.baseOffset() == header.recordCount();
    }

    private static ByteBuffer copy(ByteBuffer head) {
        return ByteBuffer.allocate(head.limit()).put(0, head, 0, head.limit());
    }
}
