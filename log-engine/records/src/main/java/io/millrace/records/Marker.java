package io.millrace.records;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * The end of a transaction in one partition: a control batch with one record.
 *
 * <pre>
 * key:   version (int16, 0), type (int16: 0 abort, 1 commit)
 * value: version (int16, 0), coordinator epoch (int32)
 * </pre>
 */
public record Marker(long producerId, short producerEpoch, boolean commit, int coordinatorEpoch) {
    /** The size of every marker's batch. */
    public static final int BATCH_BYTES = RecordBatch.HEADER_BYTES + 17;

    private static final int KEY_BYTES = 2 * Short.BYTES;
    private static final int VALUE_BYTES = Short.BYTES + Integer.BYTES;
    private static final short ABORT = 0;
    private static final short COMMIT = 1;

    /** Throws {@link InvalidBatchException} if the batch is no marker. */
    public static Marker of(RecordBatch batch) {
        try (RecordCursor cursor = batch.records()) {
            if (!batch.isControl() || !cursor.next()) {
                throw notAMarker(batch);
            }
            LogRecord record = cursor.toRecord();
            byte[] key = record.key();
            byte[] value = record.value();
            if (key == null || key.length < KEY_BYTES || value == null || value.length < VALUE_BYTES) {
                throw notAMarker(batch);
            }
            short type = ByteBuffer.wrap(key).getShort(Short.BYTES);
            if (type != ABORT && type != COMMIT) {
                throw notAMarker(batch);
            }
            return new Marker(
                    batch.producerId(),
                    batch.producerEpoch(),
                    type == COMMIT,
                    ByteBuffer.wrap(value).getInt(Short.BYTES));
        }
    }

    public RecordBatch toBatch(long timestamp) {
        ByteBuffer key = ByteBuffer.allocate(KEY_BYTES).putShort(Short.BYTES, commit ? COMMIT : ABORT);
        ByteBuffer value = ByteBuffer.allocate(VALUE_BYTES).putInt(Short.BYTES, coordinatorEpoch);
        return new BatchBuilder(Compression.NONE)
                .producer(producerId, producerEpoch, -1)
                .transactional()
                .control()
                .add(timestamp, key.array(), value.array(), List.of())
                .build();
    }

    private static InvalidBatchException notAMarker(RecordBatch batch) {
        return InvalidBatchException.invalid("The batch at offset " + batch.baseOffset() + " is no transaction marker");
    }
}
