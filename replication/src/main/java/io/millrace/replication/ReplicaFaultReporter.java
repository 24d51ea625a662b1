package io.millrace.replication;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.proto.ReplicaFault;

/** What is wrong with a replica's log. It tells the controller, until that no longer counts on the replica. */
final class ReplicaFaultReporter implements Ticker.Waiter {

    private final Shard shard;
    private final PartitionId id;
    private final boolean isOffline;
    private int leaderEpoch = -1;
    private long dueMs;

    private ReplicaFaultReporter(Shard shard, PartitionId id, boolean isOffline) {
        this.shard = shard;
        this.id = id;
        this.isOffline = isOffline;
        this.dueMs = shard.loop().nowMs();
    }

    static ReplicaFaultReporter damage(Shard shard, PartitionId id) {
        return new ReplicaFaultReporter(shard, id, false);
    }

    static ReplicaFaultReporter offline(Shard shard, PartitionId id) {
        return new ReplicaFaultReporter(shard, id, true);
    }

    PartitionId id() {
        return id;
    }

    boolean isOffline() {
        return isOffline;
    }

    void stopReporting() {
        leaderEpoch = -1;
    }

    /** Reports for as long as this leader epoch lasts. */
    void reportIn(int epoch) {
        if (epoch != leaderEpoch) {
            leaderEpoch = epoch;
            dueMs = shard.loop().nowMs();
        }
        if (onTick(shard.loop().nowMs())) {
            shard.ticker().add(this);
        }
    }

    @Override
    public boolean onTick(long nowMs) {
        Partition state = shard.image().partition(id);
        if (shard.isStopped() || state == null || state.leaderEpoch() != leaderEpoch) {
            return false;
        }
        boolean isFault = isOffline() ? state.isInIsrOrElr(shard.context().brokerId()) : state.hasLeader();
        boolean isAwaited = isOffline() && !state.hasLeader();
        if (nowMs >= dueMs && (isFault || isAwaited)) {
            dueMs = nowMs + AlterPartitionBatcher.REPEAT_MS;
            if (isFault) {
                reportFault();
            } else {
                reportNoLog();
            }
        }
        return isFault || isAwaited;
    }

    private void reportFault() {
        shard.alterPartition()
                .add(ReplicaFault.newBuilder()
                        .setTopicId(MetadataProtos.of(id.topicId()))
                        .setPartition(id.index())
                        .setLeaderEpoch(leaderEpoch)
                        .setOffline(isOffline())
                        .build());
    }

    private void reportNoLog() {
        shard.alterPartition()
                .add(LogReport.newBuilder()
                        .setTopicId(MetadataProtos.of(id.topicId()))
                        .setPartition(id.index())
                        .setLeaderEpoch(leaderEpoch)
                        .setOffline(true)
                        .build());
    }
}
