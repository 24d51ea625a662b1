/**
 * Writing records. Start at {@link io.millrace.client.producer.Producer}.
 *
 * <p>A record passes three threads. The caller's serializes it and adds it to a batch in the {@code Accumulator}. The
 * client's loop runs the {@code Sender}, which keeps a {@code Lane} for each partition and a {@code BrokerStream} for
 * each broker. The thread of {@code Callbacks} reports the outcome, so that slow application code stalls no connection.
 */
@NullMarked
package io.millrace.client.producer;

import org.jspecify.annotations.NullMarked;
