package io.millrace.replication;

import io.millrace.storage.ReadableLog;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;

/**
 * A replica that consumers may read, for one leader epoch: the leader, or an in-sync follower (KIP-392). Use it only on
 * its shard.
 */
public interface ReadableReplica {
    /** Clients may be given only what lies below the high watermark. */
    ReadableLog log();

    /** A follower's may be behind the leader's. */
    long highWatermark();

    /** A transaction counts as open until its marker is below the high watermark, so the two move together. */
    long lastStableOffset();

    /** The largest leader epoch that does not exceed this one, and its end offset. */
    EpochEnd endOfEpoch(int epoch);

    /** Runs the watcher once, when the high watermark or the log start offset next moves, or this replica stops serving. */
    void watch(Runnable watcher);

    void unwatch(Runnable watcher);

    /** Readers must pass on what the log throws, so that damage is repaired and a failed log directory goes offline. */
    void onError(IOException error);
}
