package io.millrace.replication;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.UUID;

/**
 * What a {@link ReplicaRole} works with during one leader epoch: its replica, its log, and the services of its shard.
 */
record EpochContext(
        Shard shard, Replica replica, TopicPartition name, int leaderEpoch, PartitionLog log, FlushScheduler flusher) {
    UUID topicId() {
        return log.topicId();
    }

    CleanupPolicy policy() {
        return replica.settings().cleanup();
    }

    CleanerLimits cleanerLimits() {
        return shard.cleanerLimits();
    }

    int brokerId() {
        return shard.brokerId();
    }

    ClusterImage image() {
        return shard.image();
    }

    Loop loop() {
        return shard.loop();
    }

    DeadlineTimer newTimer(Runnable action) {
        return new DeadlineTimer(shard.loop(), action);
    }

    AlterPartitionBatcher alterPartition() {
        return shard.alterPartition();
    }

    CompactionQueue compactionQueue() {
        return shard.compactionQueue();
    }

    IntegrityStats integrity() {
        return shard.integrity();
    }

    ReplicaFetcher fetcherFrom(int leaderId) {
        return shard.fetchers().to(leaderId, name);
    }

    ReplicaFetcher fetcherFrom(int leaderId, int leaderShard) {
        return shard.fetchers().to(leaderId, leaderShard);
    }

    /** Tells {@link AppendGates} of an append that began at this time. Returns the time now. */
    long onAppended(long startMs) {
        long nowMs = nowMs();
        shard.appendGates().onAppended(name, nowMs - startMs);
        return nowMs;
    }

    void checkOnShard() {
        shard.checkOnShard();
    }

    long maxLagMs() {
        return shard.maxLagMs();
    }

    /** For timestamps that are stored. */
    long wallClockMs() {
        return shard.wallClockMs();
    }

    /** The monotonic clock, for timeouts. */
    long nowMs() {
        return shard.nowMs();
    }
}
