package io.millrace.cli.console;

import io.millrace.client.consumer.ConsumerRecord;

/** Makes what is printed for a record, with its line end. It throws if the record's bytes are of another kind. */
interface MessageFormatter {
    byte[] format(ConsumerRecord<byte[], byte[]> record);
}
