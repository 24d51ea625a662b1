package io.millrace.replication;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.metadata.proto.RemoteLogProposal;
import io.millrace.remote.RemoteStorage;
import io.millrace.replication.tiering.TieringContext;
import io.millrace.replication.tiering.TieringSettings;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.CleanupPolicy;
import java.io.IOException;
import java.util.UUID;

/**
 * What a {@link ReplicaRole} works with during one leader epoch: its replica, its log, and the services of its shard.
 */
record EpochContext(
        Shard shard, Replica replica, TopicPartition name, int leaderEpoch, PartitionLog log, FlushScheduler flusher)
        implements TieringContext {
    UUID topicId() {
        return log.topicId();
    }

    @Override
    public PartitionId partitionId() {
        return new PartitionId(topicId(), name.partition());
    }

    @Override
    public RemoteStorage remoteStorage() {
        return shard.remoteStorage();
    }

    @Override
    public CleanupPolicy policy() {
        CleanupPolicy own = replica.settings().cleanup();
        // A copy takes its log start offset from the link's source, whose segments end elsewhere.
        return image().links().isCopy(topicId()) ? own.withoutRetention() : own;
    }

    @Override
    public TieringSettings tieringSettings() {
        return replica.settings().tiering();
    }

    @Override
    public long propose(RemoteLogChanged change) {
        alterPartition()
                .add(RemoteLogProposal.newBuilder()
                        .setLeaderEpoch(leaderEpoch)
                        .setChange(RemoteCodec.store(change))
                        .build());
        return AlterPartitionBatcher.REPEAT_MS;
    }

    @Override
    public void onLogError(IOException error) {
        replica.onError(error);
    }

    CleanerLimits cleanerLimits() {
        return shard.cleanerLimits();
    }

    int brokerId() {
        return shard.brokerId();
    }

    @Override
    public ClusterImage image() {
        return shard.image();
    }

    @Override
    public Loop loop() {
        return shard.loop();
    }

    @Override
    public DeadlineTimer newTimer(Runnable action) {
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

    @Override
    public long wallClockMs() {
        return shard.wallClockMs();
    }

    @Override
    public long nowMs() {
        return shard.nowMs();
    }
}
