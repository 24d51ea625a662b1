package io.millrace.records;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.NoSuchElementException;

/** Walks batches that lie back to back between a buffer's position and limit, without moving either. */
public final class RecordBatches {
    private RecordBatches() {}

    /** Iterating throws {@link InvalidBatchException} on reaching anything but a whole batch. CRCs are not checked. */
    public static Iterable<RecordBatch> in(ByteBuffer whole) {
        return () -> new Iterator<>() {
            private int position = whole.position();

            @Override
            public boolean hasNext() {
                return position < whole.limit();
            }

            @Override
            public RecordBatch next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                var batch = RecordBatch.at(whole, position);
                if (!batch.isWholeWithin(whole.limit() - position)) {
                    throw new InvalidBatchException(BatchFault.CORRUPT, "No whole record batch at byte " + position);
                }
                position += batch.sizeInBytes();
                return batch;
            }
        };
    }

    /** The records in the batches, without transaction markers. It never throws: damage ends the count. */
    public static int recordCount(ByteBuffer whole) {
        int records = 0;
        for (int position = whole.position(); position < whole.limit(); ) {
            var batch = RecordBatch.at(whole, position);
            if (!batch.isWholeWithin(whole.limit() - position)) {
                break;
            }
            records += batch.isControl() ? 0 : Math.max(0, batch.recordCount());
            position += batch.sizeInBytes();
        }
        return records;
    }

    /** Whether the bytes begin with a message in one of the formats from before Kafka 0.11. */
    public static boolean startWithOldFormat(ByteBuffer bytes) {
        return bytes.remaining() > RecordBatch.MAGIC
                && RecordBatch.at(bytes, bytes.position()).magic() < RecordBatch.CURRENT_MAGIC;
    }

    /** The size of the longest run of leading batches that fits; 0 if the first does not. */
    public static int wholeBytesWithin(ByteBuffer whole, int maxBytes) {
        int bytes = 0;
        for (RecordBatch batch : in(whole)) {
            if (bytes + batch.sizeInBytes() > maxBytes) {
                break;
            }
            bytes += batch.sizeInBytes();
        }
        return bytes;
    }
}
