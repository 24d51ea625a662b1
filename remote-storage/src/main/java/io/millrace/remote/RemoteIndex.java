package io.millrace.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.remote.store.StoreException;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.producer.TransactionIndex.Abort;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The end of a segment's object. It divides the batches before it into blocks, each of which is read and checked as one,
 * and lists the aborted transactions. docs/tiered-storage.md has the format.
 *
 * @param aborts the marker's offset is the largest long if the marker lies in a later segment
 */
public record RemoteIndex(
        List<Block> blocks,
        List<Abort> aborts,
        int lastEpoch,
        long newestMs,
        long cleanedOffset,
        boolean isProvisional) {
    /** The index's size and its checksum. */
    static final int FOOTER_BYTES = 2 * Integer.BYTES;

    private static final int MAGIC = ByteBuffer.wrap("MRRX".getBytes(UTF_8)).getInt();
    private static final short VERSION = 1;
    private static final int FIXED_BYTES = 4 * Integer.BYTES + Short.BYTES + 3 * Long.BYTES + 1 + FOOTER_BYTES;
    private static final int BLOCK_BYTES = 2 * Long.BYTES + 2 * Integer.BYTES;
    private static final int ABORT_BYTES = 3 * Long.BYTES;

    /**
     * Whole batches with consecutive offsets.
     *
     * @param checksum of the fields that the batches' own CRCs leave out, and of those CRCs
     */
    public record Block(long baseOffset, long endOffset, int position, int sizeBytes, long maxTimestamp, int checksum) {
        static void addToChecksum(CRC32C checksum, RecordBatch header) {
            checksum.update(ByteBuffer.allocate(Long.BYTES + 3 * Integer.BYTES)
                    .putLong(header.baseOffset())
                    .putInt(header.sizeInBytes())
                    .putInt(header.leaderEpoch())
                    .putInt(header.storedCrc())
                    .flip());
        }

        boolean isIntact(ByteBuffer batches) {
            var found = new CRC32C();
            try {
                for (RecordBatch batch : RecordBatches.in(batches)) {
                    if (!batch.isCrcValid()) {
                        return false;
                    }
                    addToChecksum(found, batch);
                }
            } catch (InvalidBatchException e) {
                return false;
            }
            return (int) found.getValue() == checksum;
        }

        String damage() {
            return "the batches from offset " + baseOffset + " to " + (endOffset - 1) + " fail their checksum";
        }
    }

    public RemoteSegment toSegment(long sequence, long nonce) {
        Block last = blocks.get(blocks.size() - 1);
        return new RemoteSegment(
                blocks.get(0).baseOffset(),
                last.endOffset(),
                sequence,
                nonce,
                last.position() + last.sizeBytes(),
                encodedBytes(),
                lastEpoch,
                blocks.stream().mapToLong(Block::maxTimestamp).max().orElseThrow(),
                newestMs,
                cleanedOffset,
                isProvisional);
    }

    /** The number of the block that holds an offset of the segment. */
    public int blockAt(long offset) {
        int found = Collections.binarySearch(Lists.transform(blocks, Block::baseOffset), offset);
        return found >= 0 ? found : Math.max(0, -found - 2);
    }

    /** Those that reach into a range, oldest first. */
    public List<AbortedTransaction> abortedIn(long fromOffset, long toOffset) {
        return aborts.stream()
                .filter(abort -> abort.markerOffset() >= fromOffset && abort.firstOffset() < toOffset)
                .map(abort -> new AbortedTransaction(abort.producerId(), abort.firstOffset()))
                .toList();
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(encodedBytes()).putInt(MAGIC).putShort(VERSION);
        out.putLong(blocks.get(0).baseOffset()).putInt(lastEpoch).putLong(newestMs);
        out.putLong(cleanedOffset).put((byte) (isProvisional ? 1 : 0));
        out.putInt(blocks.size());
        blocks.forEach(block -> out.putLong(block.endOffset())
                .putInt(block.sizeBytes())
                .putLong(block.maxTimestamp())
                .putInt(block.checksum()));
        out.putInt(aborts.size());
        aborts.forEach(abort ->
                out.putLong(abort.producerId()).putLong(abort.firstOffset()).putLong(abort.markerOffset()));
        out.putInt(out.capacity());
        return out.putInt(SideFile.checksum(out.array(), out.position())).array();
    }

    static RemoteIndex decode(String object, byte[] bytes) throws StoreException {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int checkedBytes = bytes.length - Integer.BYTES;
        if (bytes.length < FIXED_BYTES
                || in.getInt() != MAGIC
                || in.getInt(checkedBytes) != SideFile.checksum(bytes, checkedBytes)) {
            throw StoreException.damaged(object, "its index fails its checksum");
        }
        short version = in.getShort();
        if (version > VERSION) {
            throw new StoreException("The object " + object + " has format version " + version
                    + ", but this release reads only up to version " + VERSION);
        }
        long offset = in.getLong();
        int lastEpoch = in.getInt();
        long newestMs = in.getLong();
        long cleanedOffset = in.getLong();
        boolean isProvisional = in.get() != 0;
        var blocks = new ArrayList<Block>();
        int position = 0;
        for (int left = in.getInt(); left > 0; left--) {
            var block = new Block(offset, in.getLong(), position, in.getInt(), in.getLong(), in.getInt());
            blocks.add(block);
            offset = block.endOffset();
            position += block.sizeBytes();
        }
        var aborts = new ArrayList<Abort>();
        for (int left = in.getInt(); left > 0; left--) {
            aborts.add(new Abort(in.getLong(), in.getLong(), in.getLong()));
        }
        return new RemoteIndex(blocks, aborts, lastEpoch, newestMs, cleanedOffset, isProvisional);
    }

    private int encodedBytes() {
        return FIXED_BYTES + blocks.size() * BLOCK_BYTES + aborts.size() * ABORT_BYTES;
    }
}
