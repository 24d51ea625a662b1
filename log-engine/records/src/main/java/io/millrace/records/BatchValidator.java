package io.millrace.records;

import static io.millrace.records.InvalidBatchException.invalid;

import java.nio.ByteBuffer;

/** The one check that a producer's batch gets before it enters a log. */
public final class BatchValidator {
    private BatchValidator() {}

    /**
     * Returns the batch as it is to be stored: in place, unless the rules ask for another codec.
     *
     * @param fromProducer exactly one batch, between position and limit; must be writable
     * @throws InvalidBatchException if the batch is refused
     */
    public static RecordBatch validate(ByteBuffer fromProducer, BatchRules rules, long nowMs) {
        return validate(fromProducer, rules, nowMs, () -> {});
    }

    /**
     * {@code checkpoint} runs often while records are decompressed or compressed. If it throws, the batch is unchanged.
     */
    public static RecordBatch validate(ByteBuffer fromProducer, BatchRules rules, long nowMs, Runnable checkpoint) {
        RecordBatch batch = onlyBatchIn(fromProducer);
        if (batch.sizeInBytes() > rules.maxBatchBytes()) {
            throw InvalidBatchException.tooLarge(
                    "The batch of " + batch.sizeInBytes() + " bytes", rules.maxBatchBytes());
        }
        if (!batch.isCrcValid()) {
            throw new InvalidBatchException(BatchFault.CORRUPT, "The batch fails its CRC");
        }
        checkHeader(batch);
        long maxTimestamp = checkRecords(batch, rules, nowMs, checkpoint);

        Compression required = rules.requiredCompression();
        if (required != null && required != batch.compression()) {
            batch = Codecs.recompress(batch, required, rules.levels(), rules.maxBatchBytes(), checkpoint);
        }
        if (rules.timestampType() == TimestampType.LOG_APPEND_TIME) {
            batch.stampAppendTime(nowMs);
        } else if (batch.maxTimestamp() != maxTimestamp) {
            // Some clients leave the batch's max timestamp unset, and lookups by timestamp rely on it.
            batch.setMaxTimestamp(maxTimestamp);
        }
        return batch;
    }

    private static RecordBatch onlyBatchIn(ByteBuffer bytes) {
        int available = bytes.remaining();
        var batch = RecordBatch.at(bytes, bytes.position());
        if (available > RecordBatch.MAGIC && batch.magic() != RecordBatch.CURRENT_MAGIC) {
            throw invalid("Only record batch format 2 is accepted, not " + batch.magic());
        }
        if (!batch.isWholeWithin(available)) {
            throw invalid("The " + available + " bytes sent hold no whole record batch");
        }
        // Kafka overlooks stray bytes after the batch. So do we, while they are too few to start another.
        if (available - batch.sizeInBytes() >= RecordBatch.PREFIX_BYTES) {
            throw invalid("A write may hold only one record batch for each partition");
        }
        return batch;
    }

    private static void checkHeader(RecordBatch batch) {
        if (batch.baseOffset() != 0) {
            throw invalid("The base offset of a new batch must be 0, not " + batch.baseOffset());
        }
        if (batch.isControl()) {
            throw invalid("Clients may not write control batches");
        }
        if (batch.recordCount() != batch.lastOffsetDelta() + 1L) {
            throw invalid("The batch counts " + batch.recordCount() + " records, but its last offset delta is "
                    + batch.lastOffsetDelta());
        }
        if (batch.isTransactional() && !batch.hasProducerId()) {
            throw invalid("The batch is transactional but has no producer id");
        }
        if (batch.hasProducerId() && batch.baseSequence() < 0) {
            throw invalid("The batch has a producer id but no sequence number");
        }
        if (batch.timestampType() == TimestampType.LOG_APPEND_TIME) {
            throw new InvalidBatchException(BatchFault.INVALID_TIMESTAMP, "Only the broker may set an append time");
        }
    }

    /** Returns the largest timestamp. */
    private static long checkRecords(RecordBatch batch, BatchRules rules, long nowMs, Runnable checkpoint) {
        long maxTimestamp = RecordBatch.NO_TIMESTAMP;
        var checks = new RecordChecks(rules, batch.compression() != Compression.NONE, nowMs);
        try (RecordCursor cursor = batch.records(checkpoint)) {
            for (int index = 0; cursor.next(); index++) {
                checks.check(index, cursor);
                maxTimestamp = Math.max(maxTimestamp, cursor.timestamp());
            }
        }
        checks.throwIfAnyFailed();
        return maxTimestamp;
    }
}
