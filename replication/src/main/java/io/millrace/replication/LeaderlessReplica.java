package io.millrace.replication;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.proto.LogReport;

/** A replica of a leaderless partition. It tells the controller how far its log reaches, in case logs must be compared. */
final class LeaderlessReplica implements ReplicaRole, Ticker.Waiter {
    private final EpochContext context;
    private long reportedMs;
    private boolean ended;

    LeaderlessReplica(EpochContext context) {
        this.context = context;
    }

    @Override
    public void onImage(Partition state) {
        report();
        context.shard().ticker().add(this);
    }

    @Override
    public boolean onTick(long nowMs) {
        if (!ended && nowMs - reportedMs >= AlterPartitionBatcher.REPEAT_MS) {
            report();
        }
        return !ended;
    }

    @Override
    public void onSettings() {}

    @Override
    public void onPersisted() {}

    @Override
    public void end() {
        ended = true;
    }

    private void report() {
        reportedMs = context.nowMs();
        context.shard()
                .alterPartition()
                .add(LogReport.newBuilder()
                        .setTopicId(MetadataProtos.of(context.topicId()))
                        .setPartition(context.name().partition())
                        .setLeaderEpoch(context.leaderEpoch())
                        .setLastEpoch(context.log().lastEpoch())
                        .setEndOffset(context.log().endOffset())
                        .setDamaged(context.log().damage().exists())
                        .build());
    }
}
