package io.millrace.records;

import org.jspecify.annotations.Nullable;

/**
 * What a topic asks of the batches written to it.
 *
 * @param maxBatchBytes counts compressed bytes, with the header
 * @param maxAgeMs how far a record's own timestamp may lie behind the broker's clock
 * @param maxAheadMs how far it may lie ahead
 * @param requiredCompression null keeps the producer's codec
 * @param levels for a batch that is compressed again, in {@code requiredCompression}
 * @param maxDecompressedRecordBytes the largest record in a compressed batch
 */
public record BatchRules(
        int maxBatchBytes,
        TimestampType timestampType,
        long maxAgeMs,
        long maxAheadMs,
        boolean keyRequired,
        @Nullable Compression requiredCompression,
        CompressionLevels levels,
        int maxDecompressedRecordBytes) {
    /** With Kafka's default levels and its default limit on decompressed records. */
    public BatchRules(
            int maxBatchBytes,
            TimestampType timestampType,
            long maxAgeMs,
            long maxAheadMs,
            boolean keyRequired,
            @Nullable Compression requiredCompression) {
        this(
                maxBatchBytes,
                timestampType,
                maxAgeMs,
                maxAheadMs,
                keyRequired,
                requiredCompression,
                CompressionLevels.DEFAULT,
                Integer.MAX_VALUE - 8);
    }
}
