package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.AddPartitions;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.DeleteTopic;
import io.millrace.metadata.proto.ReplicaList;
import io.millrace.metadata.proto.ReserveProducerIds;
import io.millrace.metadata.proto.StoredTopic;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TopicDecisionsTest {
    private final DecisionFixture cluster = DecisionFixture.withPartition(Map.of("retention.ms", "5"));

    @Test
    void aRefusedCreationChangesNothing() {
        TopicDecisions.create(cluster.draft, placed("a.b", 1, 1));
        long version = cluster.image().version();
        var cases = List.of(
                Map.entry(placed("t", 1, 1), ErrorCode.TOPIC_ALREADY_EXISTS),
                Map.entry(placed("a_b", 1, 1), ErrorCode.INVALID_TOPIC_EXCEPTION),
                Map.entry(placed("n", 0, 1), ErrorCode.INVALID_PARTITIONS),
                Map.entry(placed("n", Integer.MAX_VALUE, 1), ErrorCode.POLICY_VIOLATION),
                Map.entry(placed("n", 1, 0), ErrorCode.INVALID_REPLICATION_FACTOR),
                Map.entry(placed("n", 1, 4), ErrorCode.INVALID_REPLICATION_FACTOR),
                Map.entry(assigned(List.of(List.of(1, 1))), ErrorCode.INVALID_REPLICA_ASSIGNMENT),
                Map.entry(assigned(List.of(List.of(1, 9))), ErrorCode.INVALID_REPLICA_ASSIGNMENT),
                Map.entry(assigned(List.of(List.of())), ErrorCode.INVALID_REPLICA_ASSIGNMENT),
                Map.entry(assigned(List.of(List.of(1, 2), List.of(3))), ErrorCode.INVALID_REPLICA_ASSIGNMENT));

        cases.forEach(each -> assertThat(
                        TopicDecisions.create(cluster.draft, each.getKey()).error())
                .as(each.getKey().toString())
                .isEqualTo(each.getValue()));
        assertThat(cluster.image().version()).isEqualTo(version);
    }

    @Test
    void aDeletedTopicFreesItsCollidingNamesAndItsReplicas() {
        assertThat(TopicDecisions.create(cluster.draft, placed("a_b.c", 2, 3)).isOk())
                .isTrue();
        assertThat(TopicDecisions.create(cluster.draft, placed("a.b_c", 1, 1)).message())
                .contains("collides with 'a_b.c'");
        assertThat(cluster.image().replicaCount(1)).isEqualTo(3);

        TopicDecisions.delete(
                cluster.draft, DeleteTopic.newBuilder().setName("a_b.c").build(), false);

        assertThat(cluster.image().replicaCount(1)).isEqualTo(1);
        assertThat(TopicDecisions.create(cluster.draft, placed("a.b_c", 1, 1)).isOk())
                .isTrue();
    }

    @Test
    void partitionsCanOnlyBeAdded() {
        assertThat(grow(3, false).isOk()).isTrue();
        assertThat(cluster.image().topic("t").partitions())
                .hasSize(3)
                .allSatisfy(each -> assertThat(each.replicas()).hasSize(3));
        assertThat(grow(3, false).error()).isEqualTo(ErrorCode.INVALID_PARTITIONS);
        assertThat(grow(2, true).error()).isEqualTo(ErrorCode.INVALID_PARTITIONS);
    }

    @Test
    void aCallRepeatedAfterALostReplySucceedsAgain() {
        CreateTopic creation = placed("n", 1, 1);
        for (boolean repeated : List.of(false, true)) {
            assertThat(TopicDecisions.create(cluster.draft, creation).isOk()).isTrue();
            assertThat(grow(2, repeated).isOk()).isTrue();
        }
        var deletion = DeleteTopic.newBuilder()
                .setId(MetadataProtos.of(cluster.image().topic("n").id()))
                .build();
        for (boolean repeated : List.of(false, true)) {
            assertThat(TopicDecisions.delete(cluster.draft, deletion, repeated).isOk())
                    .isTrue();
        }

        assertThat(cluster.image().partitionCount()).isEqualTo(2);
        assertThat(TopicDecisions.delete(cluster.draft, deletion, false).error())
                .isEqualTo(ErrorCode.UNKNOWN_TOPIC_ID);
    }

    @Test
    void aCreationRepeatedAfterTheDeletionGetsANewId() {
        CreateTopic creation = placed("n", 1, 1);
        var first = TopicDecisions.create(cluster.draft, creation).value().getId();
        TopicDecisions.delete(
                cluster.draft, DeleteTopic.newBuilder().setId(first).build(), false);

        assertThat(TopicDecisions.create(cluster.draft, creation).value().getId())
                .isNotEqualTo(first);
    }

    @Test
    void aChangeAndASnapshotBothRebuildTheImage() {
        cluster.fence(3, 1);
        CallDispatcher.dispatch(
                cluster.draft,
                Call.newBuilder()
                        .setReserveProducerIds(ReserveProducerIds.newBuilder().setCount(7))
                        .build(),
                null,
                Map.of());
        ClusterImage original = cluster.image();

        for (ClusterImage copy : List.of(
                ClusterImage.EMPTY.apply(MetadataCodec.decode(MetadataCodec.encode(cluster.draft.toChange()))),
                MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(original)))) {
            assertThat(copy.version()).isEqualTo(original.version());
            assertThat(copy.nextProducerId()).isEqualTo(7);
            assertThat(copy.brokers()).containsExactlyElementsOf(original.brokers());
            assertThat(copy.topics()).containsExactlyElementsOf(original.topics());
        }
    }

    @Test
    void damagedOrNewerMetadataIsRefused() {
        byte[] flipped = MetadataCodec.encodeSnapshot(cluster.image()).toByteArray();
        byte[] newer = flipped.clone();
        flipped[flipped.length / 2] ^= 1;
        newer[0] = 2;

        assertThatThrownBy(() -> MetadataCodec.decodeSnapshot(ByteString.copyFrom(flipped)))
                .hasMessageContaining("Unreadable");
        assertThatThrownBy(() -> MetadataCodec.decodeSnapshot(ByteString.copyFrom(newer)))
                .hasMessageContaining("format 2");
    }

    private Outcome<StoredTopic> grow(int total, boolean repeated) {
        return TopicDecisions.addPartitions(
                cluster.draft,
                AddPartitions.newBuilder().setTopic("t").setTotal(total).build(),
                repeated);
    }

    private static CreateTopic placed(String name, int partitions, int factor) {
        return DecisionFixture.request(name)
                .setPartitions(partitions)
                .setReplicationFactor(factor)
                .build();
    }

    private static CreateTopic assigned(List<List<Integer>> layout) {
        var request = DecisionFixture.request("n");
        layout.forEach(ids -> request.addAssignments(ReplicaList.newBuilder().addAllBrokerIds(ids)));
        return request.build();
    }
}
