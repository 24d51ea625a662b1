package io.millrace.replication.tiering;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.remote.RemoteStorage;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.CleanupPolicy;
import java.io.IOException;

/** What tiering needs of a leader and its shard, during one leader epoch. */
public interface TieringContext {
    TopicPartition name();

    PartitionId partitionId();

    PartitionLog log();

    CleanupPolicy policy();

    TieringSettings tieringSettings();

    ClusterImage image();

    RemoteStorage remoteStorage();

    Loop loop();

    DeadlineTimer newTimer(Runnable action);

    /** For timestamps that are stored. */
    long wallClockMs();

    /** The monotonic clock, for timeouts. */
    long nowMs();

    /** Sends the change to the controller once. Returns how soon to repeat it, since the message can be lost. */
    long propose(RemoteLogChanged change);

    /** Reports an error of the local log. */
    void onLogError(IOException error);
}
