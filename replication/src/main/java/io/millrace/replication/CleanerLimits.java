package io.millrace.replication;

/**
 * How often, and with how much memory, a broker cleans and scrubs its logs.
 *
 * @param compactionBackoffMs the pause after finding nothing to compact
 * @param offsetMapBytes the most memory for the keys of one compaction pass
 * @param compactionMaxBytesPerSecond counts what compaction reads and what it writes
 */
public record CleanerLimits(
        long retentionCheckIntervalMs,
        boolean compactionEnabled,
        long compactionBackoffMs,
        long offsetMapBytes,
        double compactionMaxBytesPerSecond,
        long scrubIntervalMs,
        long scrubMaxBytesPerSecond) {}
