package io.millrace.client.consumer;

import static java.util.Objects.requireNonNullElse;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.records.InvalidBatchException;

/** A deserializer has thrown, or a batch is damaged. The partition stays at the record, and all before it has been returned. */
public final class UnreadableRecordException extends MillraceException {
    private final transient TopicPartition partition;
    private final long offset;
    private final long nextOffset;

    UnreadableRecordException(TopicPartition partition, long offset, long nextOffset, Throwable cause) {
        super(
                cause instanceof InvalidBatchException ? "CORRUPT_MESSAGE" : "INVALID_RECORD",
                "The record at offset " + offset + " of " + partition + " cannot be read: "
                        + requireNonNullElse(cause.getMessage(), cause.toString())
                                .lines()
                                .findFirst()
                                .orElse(""),
                false,
                cause);
        this.partition = partition;
        this.offset = offset;
        this.nextOffset = nextOffset;
    }

    public TopicPartition partition() {
        return partition;
    }

    public long offset() {
        return offset;
    }

    /** Seek here to skip the record, or the rest of a damaged batch. */
    public long nextOffset() {
        return nextOffset;
    }
}
