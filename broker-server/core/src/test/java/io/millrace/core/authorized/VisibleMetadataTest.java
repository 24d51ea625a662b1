package io.millrace.core.authorized;

import static io.millrace.core.security.TestPermissions.allow;
import static io.millrace.core.security.TestPermissions.allowOnCluster;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.MetadataPublisher;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.TestPermissions;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VisibleMetadataTest {
    private static final UUID SECRET_ID = new UUID(1, 2);
    private static final Acl DESCRIBE_ORDERS = allow(AclOperation.DESCRIBE, ResourceType.TOPIC, "orders");

    private final MetadataPublisher metadata = new MetadataPublisher(1, "cluster", () -> true, failure -> {});

    VisibleMetadataTest() {
        var change = new MetadataChange(
                0,
                List.of(
                        new MetadataRecord.TopicCreated(new UUID(1, 1), "orders", Map.of()),
                        new MetadataRecord.TopicCreated(SECRET_ID, "secret", Map.of())));
        metadata.onImage(ClusterImage.EMPTY.apply(change), change);
    }

    @Test
    void onlyTopicsThatTheCallerMayDescribeAreListed() {
        assertThat(visible(DESCRIBE_ORDERS).topics().map(Topic::name)).containsExactly("orders");
        assertThat(visible(allowOnCluster(AclOperation.ALL)).topics()).isEmpty();
    }

    @Test
    void aDenialIsTheSameWhetherOrNotTheTopicExists() {
        VisibleMetadata visible = visible(DESCRIBE_ORDERS);
        for (String name : List.of("secret", "absent", "not a name")) {
            assertThat(List.of(visible.describe(TopicRef.named(name)), visible.find(name), visible.findQuietly(name)))
                    .extracting(Outcome::error)
                    .containsOnly(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
        }
    }

    @Test
    void anAllowedCallerLearnsWhyATopicIsMissing() {
        VisibleMetadata visible = visible(allow(AclOperation.DESCRIBE, ResourceType.TOPIC, "*"));

        assertThat(visible.describe(TopicRef.named("absent")).error()).isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(visible.describe(TopicRef.named("not a name")).error()).isEqualTo(ErrorCode.INVALID_TOPIC_EXCEPTION);
        assertThat(visible.describe(new TopicRef("", new UUID(9, 9), true)).error())
                .isEqualTo(ErrorCode.UNKNOWN_TOPIC_ID);
    }

    @Test
    void aDenialByIdDoesNotRevealTheName() {
        Outcome<Topic> denied = visible(DESCRIBE_ORDERS).describe(new TopicRef("", SECRET_ID, true));

        assertThat(denied.error()).isEqualTo(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
        assertThat(denied.message()).doesNotContain("secret");
    }

    @Test
    void aViewOfTheClusterNeedsDescribeOnItAndStillHidesTopics() {
        assertThat(VisibleMetadata.ofCluster(metadata, TestPermissions.of(DESCRIBE_ORDERS))
                        .error())
                .isEqualTo(ErrorCode.CLUSTER_AUTHORIZATION_FAILED);
        assertThat(VisibleMetadata.ofCluster(
                                metadata, TestPermissions.of(DESCRIBE_ORDERS, allowOnCluster(AclOperation.DESCRIBE)))
                        .value()
                        .topics()
                        .map(Topic::name))
                .containsExactly("orders");
    }

    @Test
    void configsNeedTheirOwnPermission() {
        var orders = ConfigResource.topic("orders");

        assertThat(visible(DESCRIBE_ORDERS).withVisibleConfigs(Stream.of(orders)))
                .isEmpty();
        assertThat(visible(allow(AclOperation.DESCRIBE_CONFIGS, ResourceType.TOPIC, "orders"))
                        .withVisibleConfigs(Stream.of(orders, ConfigResource.CLUSTER)))
                .containsExactly(orders);
    }

    @Test
    void authorizedOperationsIncludeTheImpliedOnes() {
        assertThat(visible(allow(AclOperation.READ, ResourceType.TOPIC, "orders"))
                        .authorizedOperations("orders"))
                .isEqualTo((1 << AclOperation.READ.code()) | (1 << AclOperation.DESCRIBE.code()));
    }

    private VisibleMetadata visible(Acl... acls) {
        return VisibleMetadata.of(metadata, TestPermissions.of(acls));
    }
}
