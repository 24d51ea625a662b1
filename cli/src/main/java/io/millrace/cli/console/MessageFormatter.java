package io.millrace.cli.console;

import io.millrace.client.consumer.ConsumerRecord;

/** Formats a record for printing, with its line end. Throws if the record's bytes are not in the expected format. */
interface MessageFormatter {
    byte[] format(ConsumerRecord<byte[], byte[]> record);

    /** For a record from a share group. */
    default byte[] format(ConsumerRecord<byte[], byte[]> record, int deliveryCount) {
        return format(record);
    }
}
