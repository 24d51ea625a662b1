package io.millrace.replication;

import io.millrace.common.Done;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A replica that consumers may read, for one leader epoch: the leader, or an in-sync follower (KIP-392). Use it only on
 * its shard.
 */
public interface ReadableReplica {
    /** Clients may be given only what lies below the high watermark. */
    ReadableLog log();

    /** What clients are told. A follower of a tiered partition does not serve all offsets from it on. */
    default long logStartOffset() {
        return log().startOffset();
    }

    /**
     * Begins to load an offset from the object store, and completes on any thread once a read can give its batches or an
     * error. Null if there is nothing to wait for.
     */
    default @Nullable CompletableFuture<Done> loadRemote(long offset) {
        return null;
    }

    /** A follower's may be behind the leader's. */
    long highWatermark();

    /** A transaction counts as open until its marker is below the high watermark, so the two move together. */
    long lastStableOffset();

    /** The largest leader epoch that does not exceed this one, and its end offset. */
    EpochEnd endOfEpoch(int epoch);

    /** Runs the watcher once, when the high watermark or the log start offset next moves, records arrive from the object store, or this replica stops serving. */
    void watch(Runnable watcher);

    void unwatch(Runnable watcher);

    /** Readers must pass on what the log throws, so that damage is repaired and a failed log directory goes offline. */
    void onError(IOException error);
}
