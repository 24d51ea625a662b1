/**
 * Writing records. Start at {@link io.millrace.client.producer.Producer}.
 *
 * <p>A record passes three threads. The caller's serializes it and adds it to a batch in the {@code RecordAccumulator}. The
 * client's loop runs the {@code Sender}, which keeps a {@code PartitionQueue} for each partition and a {@code ProducerStream} for
 * each broker. The thread of {@code CallbackExecutor} reports the outcome, so that slow application code stalls no connection.
 */
@NullMarked
package io.millrace.client.producer;

import org.jspecify.annotations.NullMarked;
