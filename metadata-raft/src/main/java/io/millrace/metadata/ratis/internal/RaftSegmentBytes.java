package io.millrace.metadata.ratis.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one segment of Ratis's log. Ratis's own reader tells neither where it stopped nor what follows.
 *
 * <pre>"RaftLog1", then for each entry: varint length | LogEntryProto | CRC-32C of those two; then zeros</pre>
 */
public final class RaftSegmentBytes {
    public static final int HEADER_BYTES = 8;

    private static final byte[] HEADER = "RaftLog1".getBytes(US_ASCII);
    private static final int CRC32C_POLYNOMIAL = 0x82F63B78;
    private static final int MAX_LENGTH_BYTES = 4;
    private static final int SECTOR_BYTES = 512;
    private static final int TERM_TAG = 0x08;
    private static final int INDEX_TAG = 0x10;

    /** An entry with a correct checksum, and its start and end positions. */
    public record Entry(LogEntryProto proto, int start, int end) {}

    /** Where an entry's parts would be, going by its length alone. */
    private record Frame(int start, int body, int checksum) {}

    private final byte[] bytes;

    public RaftSegmentBytes(byte[] bytes) {
        this.bytes = bytes;
    }

    public static byte[] encode(List<LogEntryProto> entries) throws IOException {
        var segment = new ByteArrayOutputStream();
        segment.write(HEADER);
        for (LogEntryProto entry : entries) {
            var framed = new ByteArrayOutputStream();
            entry.writeDelimitedTo(framed);
            framed.writeTo(segment);
            segment.write(ByteBuffer.allocate(Integer.BYTES)
                    .putInt(crcOf(framed.toByteArray(), 0, framed.size()))
                    .array());
        }
        return segment.toByteArray();
    }

    public boolean hasHeader() {
        return bytes.length >= HEADER_BYTES && Arrays.equals(bytes, 0, HEADER_BYTES, HEADER, 0, HEADER_BYTES);
    }

    /** A segment with a valid header and the bytes from this position on. */
    public byte[] from(int position) {
        return ByteBuffer.allocate(HEADER_BYTES + bytes.length - position)
                .put(HEADER)
                .put(bytes, position, bytes.length - position)
                .array();
    }

    /** The valid entries at the start whose indexes count up from {@code firstIndex}, to {@code lastIndex} at most. */
    public List<Entry> leadingEntries(long firstIndex, long lastIndex) {
        var entries = new ArrayList<Entry>();
        Entry next = entryAt(HEADER_BYTES);
        for (long index = firstIndex; next != null && index <= lastIndex && next.proto.getIndex() == index; index++) {
            entries.add(next);
            next = entryAt(next.end);
        }
        return entries;
    }

    /** Every valid entry from this position on that has at least this index, whatever lies between them. */
    public List<Entry> entriesFrom(int position, long index) {
        var entries = new ArrayList<Entry>();
        while (position < bytes.length) {
            Entry found = beginsLikeAnEntry(position) ? entryAt(position) : null;
            if (found != null && found.proto.getIndex() >= index) {
                entries.add(found);
            }
            position = found == null ? position + 1 : found.end;
        }
        return entries;
    }

    public boolean isBlankFrom(int position) {
        return isBlank(position, bytes.length);
    }

    /** Whether a sector between the two positions has only its preallocated zeros, from the first position on. */
    public boolean hasUnwrittenSector(int from, int to) {
        for (int end = (from / SECTOR_BYTES + 1) * SECTOR_BYTES; end <= to; end += SECTOR_BYTES) {
            if (isBlank(Math.max(from, end - SECTOR_BYTES), end)) {
                return true;
            }
        }
        return false;
    }

    /** The segment with one bit flipped back, if that makes the entry with this index valid at this position. */
    public byte @Nullable [] withBitRestored(int position, long index) {
        var suspects = new ArrayList<Long>();
        for (long bit = 8L * position; bit < 8L * Math.min(bytes.length, position + MAX_LENGTH_BYTES); bit++) {
            suspects.add(bit);
        }
        Frame frame = frameAt(position);
        if (frame != null) {
            suspects.addAll(bitsThatExplainChecksum(frame));
        }
        for (long bit : suspects) {
            byte[] changed = bytes.clone();
            changed[(int) (bit / 8)] ^= (byte) (1 << (bit % 8));
            Entry entry = new RaftSegmentBytes(changed).entryAt(position);
            if (entry != null && entry.proto.getIndex() == index) {
                return changed;
            }
        }
        return null;
    }

    /** A CRC is linear: a flipped bit changes it by a value that depends only on the bit's distance from the end. */
    private List<Long> bitsThatExplainChecksum(Frame frame) {
        int difference = checksumDifference(frame);
        if (Integer.bitCount(difference) == 1) {
            int bit = Integer.numberOfTrailingZeros(difference);
            return List.of(8L * (frame.checksum + Integer.BYTES - 1 - bit / 8) + bit % 8);
        }
        int effect = CRC32C_POLYNOMIAL;
        for (long bit = 8L * frame.checksum - 1; bit >= 8L * frame.body; bit--) {
            if (effect == difference) {
                return List.of(bit);
            }
            effect = (effect >>> 1) ^ ((effect & 1) == 0 ? 0 : CRC32C_POLYNOMIAL);
        }
        return List.of();
    }

    private @Nullable Entry entryAt(int position) {
        Frame frame = frameAt(position);
        if (frame == null || checksumDifference(frame) != 0) {
            return null;
        }
        try {
            var body = CodedInputStream.newInstance(bytes, frame.body, frame.checksum - frame.body);
            return new Entry(LogEntryProto.parseFrom(body), position, frame.checksum + Integer.BYTES);
        } catch (IOException notAnEntry) {
            return null;
        }
    }

    private @Nullable Frame frameAt(int position) {
        int length = 0;
        for (int i = 0; i < MAX_LENGTH_BYTES && position + i < bytes.length; i++) {
            length |= (bytes[position + i] & 0x7F) << (7 * i);
            if (bytes[position + i] >= 0) {
                int body = position + i + 1;
                boolean fits = length > 0 && length <= bytes.length - body - Integer.BYTES;
                return fits ? new Frame(position, body, body + length) : null;
            }
        }
        return null;
    }

    /** Without this test, a search through garbage would compute a long checksum at each position. */
    private boolean beginsLikeAnEntry(int position) {
        Frame frame = frameAt(position);
        if (frame == null || bytes[frame.body] != TERM_TAG) {
            return false;
        }
        int lastOfTerm = frame.body + 1;
        while (lastOfTerm < frame.checksum && bytes[lastOfTerm] < 0) {
            lastOfTerm++;
        }
        return bytes[lastOfTerm + 1] == INDEX_TAG;
    }

    private int checksumDifference(Frame frame) {
        return crcOf(bytes, frame.start, frame.checksum)
                ^ ByteBuffer.wrap(bytes).getInt(frame.checksum);
    }

    private boolean isBlank(int from, int to) {
        for (int i = from; i < to; i++) {
            if (bytes[i] != 0) {
                return false;
            }
        }
        return true;
    }

    private static int crcOf(byte[] bytes, int from, int to) {
        var crc = new CRC32C();
        crc.update(bytes, from, to - from);
        return (int) crc.getValue();
    }
}
