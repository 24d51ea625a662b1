package io.millrace.metadata.controller;

import static io.millrace.metadata.image.ConfigResource.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.DeleteTopic;
import io.millrace.metadata.proto.ReplaceConfigs;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ConfigDecisionsTest {
    private static final ConfigResource TOPIC = ConfigResource.topic("t");

    private final DecisionFixture cluster = DecisionFixture.withPartition(Map.of());

    @Test
    void aChangeThatExpectsOtherConfigsIsNotApplied() {
        set(TOPIC, Map.of("a", "1"));

        assertThat(replace(TOPIC, Map.of(), Map.of("b", "2")).value()).isFalse();
        assertThat(replace(TOPIC, Map.of(), Map.of("a", "1")).value())
                .as("a repeat")
                .isTrue();
        assertThat(cluster.image().topic("t").configs()).isEqualTo(Map.of("a", "1"));
    }

    @Test
    void minIsrComesFromTheTopicThenTheClusterThenTheSettingsFile() {
        set(CLUSTER, Map.of("min.insync.replicas", "5"));
        assertThat(cluster.partition().minIsr()).isEqualTo(3);

        set(TOPIC, Map.of("min.insync.replicas", "1"));
        assertThat(cluster.partition().minIsr()).isOne();

        set(CLUSTER, Map.of());
        set(TOPIC, Map.of());
        assertThat(cluster.partition().minIsr()).isEqualTo(2);
    }

    @Test
    void theElrIsClearedOnceRecordsCanCommitWithoutIt() {
        cluster.fence(3, 2);
        set(TOPIC, Map.of("min.insync.replicas", "3"));
        assertThat(cluster.partition().elr()).containsExactly(2);

        set(TOPIC, Map.of("min.insync.replicas", "1"));
        assertThat(cluster.partition().elr()).isEmpty();
    }

    @Test
    void allowingUncleanElectionsEndsAWait() {
        cluster.fence(3, 2, 1);
        cluster.unfence(3);
        cluster.report(3, 0, 10);
        assertThat(cluster.partition().hasLeader()).isFalse();

        set(CLUSTER, Map.of("unclean.leader.election.enable", "true"));
        cluster.report(3, 0, 10);
        assertThat(cluster.partition().leader()).isEqualTo(3);
    }

    @Test
    void aFlushConfigCountsOnlyForBrokersThatRegisteredAfterItWasSet() {
        set(TOPIC, Map.of("flush.messages", "1"));
        cluster.restartCleanly(2);
        cluster.propose(cluster.proposal(1, 2, 3));
        set(TOPIC, Map.of("flush.messages", "1", "retention.ms", "5"));
        cluster.fence(3, 2, 1);

        cluster.restartAfterCrash(1);
        assertThat(cluster.partition().hasLeader()).isFalse();
        cluster.restartAfterCrash(2);
        assertThat(cluster.partition().leader()).isEqualTo(2);
    }

    @Test
    void configsSurviveTheLogAndASnapshot() {
        var resources = List.of(TOPIC, CLUSTER, ConfigResource.broker(1), ConfigResource.group("g"));
        resources.forEach(resource -> set(resource, Map.of("name", resource.name(), "flush.messages", "1")));
        ClusterImage original = cluster.image();

        for (ClusterImage copy : List.of(
                ClusterImage.EMPTY.apply(MetadataCodec.decode(MetadataCodec.encode(cluster.draft.toChange()))),
                MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(original)))) {
            resources.forEach(resource -> assertThat(copy.configs(resource)).containsEntry("name", resource.name()));
            assertThat(copy.topics()).containsExactlyElementsOf(original.topics());
            assertThat(copy.flushRuleVersion(TOPIC)).isPositive().isEqualTo(original.flushRuleVersion(TOPIC));
            assertThat(copy.configuredGroups()).containsExactly(ConfigResource.group("g"));
        }
    }

    @Test
    void aDeletedTopicsConfigsGoWithIt() {
        set(TOPIC, Map.of("a", "1"));
        TopicDecisions.delete(
                cluster.draft, DeleteTopic.newBuilder().setName("t").build(), false);

        assertThat(replace(TOPIC, Map.of(), Map.of("a", "2")).error()).isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        TopicDecisions.create(
                cluster.draft,
                DecisionFixture.request("t")
                        .setPartitions(1)
                        .setReplicationFactor(1)
                        .build());
        assertThat(MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(cluster.image()))
                        .topic("t")
                        .configs())
                .isEmpty();
    }

    @Test
    void onlySoManyGroupsHaveConfigs() {
        for (int i = 0; i < ConfigDecisions.MAX_CONFIGURED_GROUPS; i++) {
            set(ConfigResource.group("g" + i), Map.of("a", "1"));
        }
        assertThat(replace(ConfigResource.group("more"), Map.of(), Map.of("a", "1"))
                        .error())
                .isEqualTo(ErrorCode.POLICY_VIOLATION);

        set(ConfigResource.group("g0"), Map.of());
        set(ConfigResource.group("more"), Map.of("a", "1"));
    }

    private void set(ConfigResource resource, Map<String, String> wanted) {
        assertThat(replace(resource, cluster.image().configs(resource), wanted).value())
                .isTrue();
    }

    private Outcome<Boolean> replace(
            ConfigResource resource, Map<String, String> expected, Map<String, String> wanted) {
        return ConfigDecisions.replace(
                cluster.draft,
                ReplaceConfigs.newBuilder()
                        .setResource(MetadataProtos.of(resource))
                        .putAllExpected(expected)
                        .putAllWanted(wanted)
                        .build());
    }
}
