package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Failovers of a tiered partition, step by step. */
class TieringScenariosTest {
    private static final String TOPIC = SimTieredTopic.TOPIC;

    private final SimCluster cluster = SimCluster.withStore(1);
    private final SimCalls calls = new SimCalls(cluster);

    @Test
    void followersRejoinALeaderWhoseHighWatermarkIsBelowTheLogStartOffset() {
        cluster.createTopic(TOPIC, List.of(List.of(1, 2, 3)), SimTieredTopic.CONFIGS);
        Topic topic = cluster.quorum.image().topic(TOPIC);
        var id = new PartitionId(topic.id(), 0);
        cluster.time.runUntil(
                "tiering", () -> cluster.quorum.image().remote().log(id).isTiered());
        cluster.time.runFor(100);
        RecordBatch batch = new BatchBuilder(Compression.NONE)
                .add(0, null, new byte[1], List.of())
                .build();
        calls.onLeader(TOPIC, 0, core -> core.produce().append(topic, 0, batch.bytes(), Acks.ALL, 1000));
        PartitionLog second = cluster.broker(2).log(new TopicPartition(TOPIC, 0), topic.id());
        PartitionLog third = cluster.broker(3).log(new TopicPartition(TOPIC, 0), topic.id());
        cluster.time.runUntil("the copies", () -> second.endOffset() == 1 && third.endOffset() == 1);
        cluster.network.cut(1, 3);
        cluster.time.runFor(50);
        cluster.broker(1).core().recordDeleter().deleteBefore(topic, 0, 1, 1000);
        cluster.time.runUntil(
                "the new log start offset",
                () -> cluster.quorum.image().remote().log(id).startOffset() == 1);
        cluster.broker(2).kill();
        cluster.broker(1).kill();
        cluster.time.runUntil(
                "a new leader", () -> cluster.quorum.image().partition(id).leader() == 3);
        assertThat(third.highWatermark()).isZero();

        cluster.broker(2).replaceDisk();
        cluster.network.restoreLinks();
        cluster.broker(2).start();

        cluster.time.runUntil(
                "a second replica in sync",
                () -> cluster.quorum.image().partition(id).isr().size() == 2);
        cluster.time.runUntil("the local deletion", () -> third.startOffset() == 1);
    }
}
