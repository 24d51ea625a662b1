package io.millrace.metadata.controller;

/**
 * Bounds the memory that a controller spends on sending metadata to brokers. Each bound admits one message of any size.
 *
 * @param retainedChanges how many of the latest changes a controller keeps
 * @param retainedBytes how many bytes those may take
 * @param windowBytes the bytes of changes that one broker may have been sent and not yet confirmed in a heartbeat
 * @param snapshotBytes the bytes of snapshots that all brokers together may have been sent and not yet confirmed
 */
public record FeedLimits(int retainedChanges, int retainedBytes, int windowBytes, int snapshotBytes) {
    public static final FeedLimits DEFAULT = new FeedLimits(10_000, 8 << 20, 1 << 20, 32 << 20);
}
