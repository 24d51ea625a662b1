package io.millrace.replication;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.proto.LogReport;
import io.millrace.runtime.DeadlineTimer;

/**
 * A replica of a leaderless partition. It reports its last leader epoch and log end offset to the controller, for an
 * unclean recovery (KIP-966).
 */
final class LeaderlessReplica implements ReplicaRole {
    private final EpochContext context;
    private final DeadlineTimer repeat;

    LeaderlessReplica(EpochContext context) {
        this.context = context;
        this.repeat = context.newTimer(this::report);
    }

    @Override
    public void onImage(Partition state) {
        report();
    }

    @Override
    public void onSettings() {}

    @Override
    public void onPersisted() {}

    @Override
    public void end() {
        repeat.close();
    }

    private void report() {
        repeat.set(AlterPartitionBatcher.REPEAT_MS);
        context.alterPartition()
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
