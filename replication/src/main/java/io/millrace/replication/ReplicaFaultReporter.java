package io.millrace.replication;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.proto.ReplicaFault;
import io.millrace.runtime.DeadlineTimer;

/**
 * Tells the controller that a replica is damaged or offline, and repeats that until the metadata shows that the
 * controller has acted.
 */
final class ReplicaFaultReporter {

    private final Shard shard;
    private final PartitionId id;
    private final boolean isOffline;
    private final DeadlineTimer timer;
    private int leaderEpoch = -1;
    private long dueMs;

    private ReplicaFaultReporter(Shard shard, PartitionId id, boolean isOffline) {
        this.shard = shard;
        this.id = id;
        this.isOffline = isOffline;
        this.timer = new DeadlineTimer(shard.loop(), this::reportIfDue);
        this.dueMs = shard.nowMs();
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
        timer.cancel();
    }

    /** Reports for as long as this leader epoch lasts. */
    void reportIn(int epoch) {
        if (epoch != leaderEpoch) {
            leaderEpoch = epoch;
            dueMs = shard.nowMs();
        }
        reportIfDue();
    }

    private void reportIfDue() {
        Partition state = shard.image().partition(id);
        if (shard.isStopped() || state == null || state.leaderEpoch() != leaderEpoch) {
            return;
        }
        boolean isFault = isOffline() ? state.isInIsrOrElr(shard.brokerId()) : state.hasLeader();
        boolean isAwaited = isOffline() && !state.hasLeader();
        if (!isFault && !isAwaited) {
            return;
        }
        long nowMs = shard.nowMs();
        if (nowMs >= dueMs) {
            dueMs = nowMs + AlterPartitionBatcher.REPEAT_MS;
            if (isFault) {
                reportFault();
            } else {
                reportNoLog();
            }
        }
        timer.set(dueMs - nowMs);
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
