package io.millrace.client.consumer;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;

/** Records that were read have been lost in an unclean election, and {@code auto.offset.reset} is none. */
public final class LogTruncationException extends MillraceException {
    private final transient TopicPartition partition;
    private final long divergentOffset;

    LogTruncationException(TopicPartition partition, long divergentOffset, String message) {
        super("OFFSET_OUT_OF_RANGE", message);
        this.partition = partition;
        this.divergentOffset = divergentOffset;
    }

    public TopicPartition partition() {
        return partition;
    }

    /** From here on, the log holds other records than those read. Seek to it to read them. */
    public long divergentOffset() {
        return divergentOffset;
    }
}
