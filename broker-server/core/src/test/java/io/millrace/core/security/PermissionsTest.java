package io.millrace.core.security;

import static io.millrace.core.security.TestPermissions.allow;
import static io.millrace.core.security.TestPermissions.allowOnCluster;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ConfigResource;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each rule against every single ACL, so that a rule can neither ask for too much nor accept too little. */
class PermissionsTest {
    private static final String NAME = "name";
    private static final String IMPLY_DESCRIBE = "READ WRITE DELETE ALTER DESCRIBE";

    /** @param grantedBy by resource type, the operations that suffice alone, apart from ALL */
    private record Rule(
            String name,
            Function<Permissions, Outcome<Done>> check,
            ErrorCode denial,
            Map<ResourceType, String> grantedBy) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Rule> rules() {
        return Stream.of(
                topic(TopicAction.PRODUCE, "WRITE"),
                topic(TopicAction.FETCH, "READ"),
                topic(TopicAction.DESCRIBE, IMPLY_DESCRIBE),
                topic(TopicAction.CHANGE_OFFSETS, "READ"),
                topic(TopicAction.DESCRIBE_PRODUCERS, "READ"),
                topic(TopicAction.DELETE_RECORDS, "DELETE"),
                topic(TopicAction.ADD_PARTITIONS, "ALTER"),
                topic(
                        "describe topic configs",
                        each -> each.toDescribeConfigs(ConfigResource.topic(NAME)),
                        "DESCRIBE_CONFIGS ALTER_CONFIGS"),
                topic("alter topic configs", each -> each.toAlterConfigs(ConfigResource.topic(NAME)), "ALTER_CONFIGS"),
                new Rule(
                        "create topic",
                        each -> each.toCreateTopic(NAME),
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        Map.of(ResourceType.TOPIC, "CREATE", ResourceType.CLUSTER, "CREATE")),
                new Rule(
                        "delete topic",
                        each -> each.toDeleteTopic(NAME),
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        Map.of(ResourceType.TOPIC, "DELETE", ResourceType.CLUSTER, "DELETE")),
                group("use group", each -> each.toUseGroup(NAME), "READ"),
                group("describe group", each -> each.toDescribeGroup(NAME), IMPLY_DESCRIBE),
                group("delete group", each -> each.toDeleteGroup(NAME), "DELETE"),
                group("alter group configs", each -> each.toAlterConfigs(ConfigResource.group(NAME)), "ALTER_CONFIGS"),
                transaction("use transaction", each -> each.toUseTransaction(NAME), "WRITE"),
                transaction("describe transaction", each -> each.toDescribeTransaction(NAME), IMPLY_DESCRIBE),
                cluster("describe cluster", Permissions::toDescribeCluster, IMPLY_DESCRIBE),
                cluster("alter cluster", Permissions::toAlterCluster, "ALTER"),
                cluster("act as broker", Permissions::toActAsBroker, "CLUSTER_ACTION"),
                cluster("abort in partition", Permissions::toAbortInPartition, "CLUSTER_ACTION ALTER"),
                cluster(
                        "describe cluster configs",
                        Permissions::toDescribeClusterConfigs,
                        "DESCRIBE_CONFIGS ALTER_CONFIGS"),
                cluster("alter cluster configs", Permissions::toAlterClusterConfigs, "ALTER_CONFIGS"),
                cluster("alter broker configs", each -> each.toAlterConfigs(ConfigResource.broker(1)), "ALTER_CONFIGS"),
                new Rule(
                        "write idempotently",
                        Permissions::toWriteIdempotently,
                        ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
                        Map.of(ResourceType.TOPIC, "WRITE", ResourceType.CLUSTER, "IDEMPOTENT_WRITE")));
    }

    @ParameterizedTest
    @MethodSource("rules")
    void aRuleIsGrantedByExactlyTheAclsThatKafkaAccepts(Rule rule) {
        assertThat(rule.check().apply(TestPermissions.of()).error()).isEqualTo(rule.denial());
        assertThat(rule.check().apply(Permissions.unrestricted()).isOk()).isTrue();
        for (ResourceType type : ResourceType.values()) {
            String granting = rule.grantedBy().get(type);
            for (AclOperation operation : AclOperation.values()) {
                Acl acl = type == ResourceType.CLUSTER ? allowOnCluster(operation) : allow(operation, type, NAME);
                boolean expected = granting != null
                        && (operation == AclOperation.ALL
                                || List.of(granting.split(" ", -1)).contains(operation.name()));
                assertThat(rule.check().apply(TestPermissions.of(acl)).isOk())
                        .as("%s on %s", operation, type)
                        .isEqualTo(expected);
            }
        }
    }

    @Test
    void aCommitNeedsTheGroupFirstAndThenEveryTopic() {
        Acl group = allow(AclOperation.READ, ResourceType.GROUP, "g");
        Acl first = allow(AclOperation.READ, ResourceType.TOPIC, "a");
        Acl second = allow(AclOperation.READ, ResourceType.TOPIC, "b");
        List<String> topics = List.of("a", "b");

        assertThat(TestPermissions.of(first).toCommit("g", topics).error())
                .isEqualTo(ErrorCode.GROUP_AUTHORIZATION_FAILED);
        assertThat(TestPermissions.of(group, first).toCommit("g", topics).message())
                .contains("lacks", "'b'");
        assertThat(TestPermissions.of(group, first, second)
                        .toCommit("g", topics)
                        .isOk())
                .isTrue();
    }

    @Test
    void aTransactionalCommitNeedsTheTransactionalIdAndTheGroup() {
        Acl group = allow(AclOperation.READ, ResourceType.GROUP, "g");
        Acl id = allow(AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, "t");

        assertThat(TestPermissions.of(group).toCommitInTransaction("t", "g").error())
                .isEqualTo(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
        assertThat(TestPermissions.of(id).toCommitInTransaction("t", "g").error())
                .isEqualTo(ErrorCode.GROUP_AUTHORIZATION_FAILED);
        assertThat(TestPermissions.of(id, group).toCommitInTransaction("t", "g").isOk())
                .isTrue();
    }

    private static Rule topic(TopicAction action, String operations) {
        return topic(action.name(), each -> each.onTopic(action, NAME), operations);
    }

    private static Rule topic(String name, Function<Permissions, Outcome<Done>> check, String operations) {
        return new Rule(name, check, ErrorCode.TOPIC_AUTHORIZATION_FAILED, Map.of(ResourceType.TOPIC, operations));
    }

    private static Rule group(String name, Function<Permissions, Outcome<Done>> check, String operations) {
        return new Rule(name, check, ErrorCode.GROUP_AUTHORIZATION_FAILED, Map.of(ResourceType.GROUP, operations));
    }

    private static Rule transaction(String name, Function<Permissions, Outcome<Done>> check, String operations) {
        return new Rule(
                name,
                check,
                ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                Map.of(ResourceType.TRANSACTIONAL_ID, operations));
    }

    private static Rule cluster(String name, Function<Permissions, Outcome<Done>> check, String operations) {
        return new Rule(name, check, ErrorCode.CLUSTER_AUTHORIZATION_FAILED, Map.of(ResourceType.CLUSTER, operations));
    }
}
