package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.metadata.proto.DeleteTopic;
import io.millrace.metadata.proto.HeldTopic;
import io.millrace.metadata.proto.Id;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LinkDecisionsTest {
    private static final long LINK = 7;
    private static final Id SOURCE_TOPIC = MetadataProtos.of(new UUID(8, 9));
    private static final int SOURCE_EPOCH = 40;

    private final DecisionFixture cluster = DecisionFixture.withPartition(Map.of());

    @BeforeEach
    void finalizeUpgrade() {
        cluster.draft.add(new MetadataRecord.LevelFinalized(FeatureLevel.V2));
    }

    @Test
    void theFirstLinkMovesProducerIdsOutOfKafkasRange() {
        cluster.draft.add(new MetadataRecord.ProducerIdsReserved(3000));

        create(ChangeLink.Create.newBuilder());

        assertThat(ProducerIdRange.isLeftBehind(2999, cluster.image())).isTrue();
        assertThat(cluster.image().links().withId(LINK).value().legacyProducerIds())
                .isEqualTo(3000);
    }

    @Test
    void aCopyAndItsLaterPartitionsBeginAboveTheSourcesEpoch() {
        create(ChangeLink.Create.newBuilder());
        copy("copy", 1, SOURCE_EPOCH);
        copy("copy", 2, 5000);

        assertThat(epochsOf("copy")).hasSize(2).satisfies(epochs -> {
            assertThat(epochs.get(0)).isGreaterThan(SOURCE_EPOCH);
            assertThat(epochs.get(1)).isGreaterThan(5000);
        });
    }

    @Test
    void aTopicOfThisClusterIsNotTakenForACopy() {
        create(ChangeLink.Create.newBuilder());

        assertThat(copy("t", 1, 0).error()).isEqualTo(ErrorCode.TOPIC_ALREADY_EXISTS);
        assertThat(cluster.image().links().topics()).isEmpty();
    }

    @Test
    void aPromotionIsRefusedAfterAnElectionOrARelease() {
        create(ChangeLink.Create.newBuilder());
        copy("copy", 1, SOURCE_EPOCH);

        HeldTopic beforeElection = hold("copy");
        cluster.fence(cluster.image().topic("copy").partition(0).leader());
        assertThat(promote(beforeElection).error()).isEqualTo(ErrorCode.FENCED_LEADER_EPOCH);

        HeldTopic released = hold("copy");
        change(ChangeLink.newBuilder()
                .setRelease(ChangeLink.HeldTopics.newBuilder().addTopics(released)));
        HeldTopic current = hold("copy");
        assertThat(promote(released).error()).isEqualTo(ErrorCode.FENCED_LEADER_EPOCH);

        assertThat(promote(current).isOk()).isTrue();
        assertThat(cluster.image()
                        .links()
                        .awaitsPromotion(cluster.image().topic("copy").id()))
                .isFalse();
    }

    @Test
    void aPromotedTopicThatIsDeletedIsNotCopiedAgain() {
        create(ChangeLink.Create.newBuilder());
        copy("copy", 1, SOURCE_EPOCH);
        promote(hold("copy"));
        TopicDecisions.delete(
                cluster.draft, DeleteTopic.newBuilder().setName("copy").build(), false);

        copy("copy", 1, SOURCE_EPOCH);

        assertThat(cluster.image().topic("copy")).isNull();
    }

    @Test
    void aLinkIsNotReversedOnceBothClustersHaveUsedAnEpoch() {
        cluster.fence(1);
        var reversed = ChangeLink.ReversedTopic.newBuilder()
                .setName("t")
                .setTopicId(MetadataProtos.of(cluster.image().topic("t").id()))
                .setSourceTopicId(SOURCE_TOPIC);

        assertThat(create(ChangeLink.Create.newBuilder().addReversed(reversed.setPromotionEpoch(1)))
                        .message())
                .contains("Both clusters have used leader epoch 1");
        assertThat(cluster.image().links().all()).isEmpty();

        assertThat(create(ChangeLink.Create.newBuilder().addReversed(reversed.setPromotionEpoch(2)))
                        .isOk())
                .isTrue();
        assertThat(cluster.partition().leaderEpoch()).isGreaterThan(2);
    }

    private Outcome<Boolean> create(ChangeLink.Create.Builder create) {
        return change(ChangeLink.newBuilder().setCreate(create.setName("link")));
    }

    private Outcome<Boolean> copy(String name, int partitions, int sourceEpoch) {
        return change(ChangeLink.newBuilder()
                .setCopyTopic(ChangeLink.CopyTopic.newBuilder()
                        .setSourceTopicId(SOURCE_TOPIC)
                        .setSourceEpoch(sourceEpoch)
                        .setDefinition(DecisionFixture.request(name)
                                .setPartitions(partitions)
                                .setReplicationFactor(3))));
    }

    private HeldTopic hold(String name) {
        UUID id = cluster.image().topic(name).id();
        change(ChangeLink.newBuilder()
                .setHold(ChangeLink.Hold.newBuilder()
                        .addItems(ChangeLink.Hold.Item.newBuilder().setTopicId(MetadataProtos.of(id)))));
        return HeldTopic.newBuilder()
                .setTopicId(MetadataProtos.of(id))
                .setAttempt(cluster.image().links().topic(id).attempt())
                .addAllLeaderEpochs(epochsOf(name))
                .build();
    }

    private Outcome<Boolean> promote(HeldTopic held) {
        return change(ChangeLink.newBuilder()
                .setPromote(ChangeLink.Promote.newBuilder().addTopics(held)));
    }

    private Outcome<Boolean> change(ChangeLink.Builder change) {
        return LinkDecisions.change(cluster.draft, change.setLinkId(LINK).build(), false);
    }

    private List<Integer> epochsOf(String name) {
        return cluster.image().topic(name).partitions().stream()
                .map(Partition::leaderEpoch)
                .toList();
    }
}
