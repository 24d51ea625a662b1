package io.millrace.core.share;

import com.google.common.hash.Hashing;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.LongStream;

/** The offset, timestamp and key's hash of each record in one batch. */
final class RecordHeads {
    private final long[] offsets;
    private final long[] timestamps;
    private final long[] keyHashes;
    private final BitSet keyed = new BitSet();

    /** Throws {@link InvalidBatchException} if the records are malformed. */
    RecordHeads(RecordBatch batch, boolean withKeys) {
        var offsetList = LongStream.builder();
        var timestampList = LongStream.builder();
        var hashList = LongStream.builder();
        try (RecordCursor cursor = batch.records()) {
            for (int index = 0; cursor.next(); index++) {
                offsetList.add(cursor.offset());
                timestampList.add(cursor.timestamp());
                keyed.set(index, withKeys && cursor.hasKey());
                hashList.add(
                        keyed.get(index)
                                ? Hashing.murmur3_128()
                                        .hashBytes(cursor.toKeyed().key())
                                        .asLong()
                                : 0);
            }
        }
        offsets = offsetList.build().toArray();
        timestamps = timestampList.build().toArray();
        keyHashes = hashList.build().toArray();
    }

    /** The index of the first record at or after the offset; -1 if there is none. */
    int indexFrom(long offset) {
        int found = Arrays.binarySearch(offsets, offset);
        int index = found < 0 ? -found - 1 : found;
        return index < offsets.length ? index : -1;
    }

    long offset(int index) {
        return offsets[index];
    }

    long timestamp(int index) {
        return timestamps[index];
    }

    boolean hasKey(int index) {
        return keyed.get(index);
    }

    long keyHash(int index) {
        return keyHashes[index];
    }
}
