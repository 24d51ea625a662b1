package io.millrace.replication;

import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.UUID;

/** One leader epoch of one replica, and what its role has to work with. */
record EpochContext(
        Shard shard, Replica replica, TopicPartition name, int leaderEpoch, PartitionLog log, FlushScheduler flusher) {
    UUID topicId() {
        return log.topicId();
    }

    CleanupPolicy policy() {
        return replica.settings().cleanup();
    }

    CleanerLimits cleanerLimits() {
        return shard.context().cleanerLimits().get();
    }

    long nowMs() {
        return shard.loop().nowMs();
    }
}
