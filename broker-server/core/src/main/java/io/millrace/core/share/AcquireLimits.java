package io.millrace.core.share;

/**
 * How much one fetch takes, over all its partitions. Only its first batch may exceed {@code maxBytes}.
 *
 * @param isRecordLimit whether {@code maxRecords} may divide a batch (KIP-1206); otherwise the last batch is taken whole
 */
public record AcquireLimits(int maxWaitMs, int maxRecords, int maxBytes, boolean isRecordLimit) {
    public static final AcquireLimits NOTHING = new AcquireLimits(0, 0, 0, true);
}
