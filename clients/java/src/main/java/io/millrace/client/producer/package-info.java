/**
 * Writing records. Start at {@link io.millrace.client.producer.Producer}.
 *
 * <p>A record passes through three threads. The caller's thread serializes it and appends it to a batch in the
 * {@code RecordAccumulator}. The client's loop runs the {@code Sender}, which keeps a {@code PartitionQueue} for each
 * partition and a {@code ProducerStream} for each broker. The {@code CallbackExecutor} reports the result on its own
 * thread, so that slow application code stalls no connection.
 */
@NullMarked
package io.millrace.client.producer;

import org.jspecify.annotations.NullMarked;
