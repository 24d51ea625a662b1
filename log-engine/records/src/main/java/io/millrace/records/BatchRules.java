package io.millrace.records;

import org.jspecify.annotations.Nullable;

/**
 * What a topic asks of the batches written to it.
 *
 * @param maxBatchBytes counts compressed bytes, with the header
 * @param maxAgeMs how far a record's own timestamp may lie behind the broker's clock
 * @param maxAheadMs how far it may lie ahead
 * @param requiredCompression null keeps the producer's codec
 */
public record BatchRules(
        int maxBatchBytes,
        TimestampType timestampType,
        long maxAgeMs,
        long maxAheadMs,
        boolean keyRequired,
        @Nullable Compression requiredCompression) {}
