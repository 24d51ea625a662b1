package io.millrace.replication;

/**
 * How often, and with how much memory, a broker cleans and scrubs its logs.
 *
 * @param compactionThreads at least so many logs can compact at once
 * @param compactionBackoffMs the pause after finding nothing to compact
 * @param offsetMapBytes the most memory for the keys of all compaction passes
 * @param compactionMaxBytesPerSecond counts what compaction reads and what it writes
 */
public record CleanerLimits(
        long retentionCheckIntervalMs,
        boolean compactionEnabled,
        int compactionThreads,
        long compactionBackoffMs,
        long offsetMapBytes,
        double compactionMaxBytesPerSecond,
        long scrubIntervalMs,
        long scrubMaxBytesPerSecond) {}
