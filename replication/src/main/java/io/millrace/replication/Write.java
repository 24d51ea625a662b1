package io.millrace.replication;

import io.millrace.common.Outcome;
import io.millrace.records.RecordBatch;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A validated batch on its way to a leader.
 *
 * @param acceptsUnknownProducer asked if the log knows nothing of the producer, yet this is not its first batch
 */
public record Write(
        RecordBatch batch,
        Acks acks,
        int timeoutMs,
        BooleanSupplier acceptsUnknownProducer,
        Consumer<Outcome<Appended>> reply) {}
