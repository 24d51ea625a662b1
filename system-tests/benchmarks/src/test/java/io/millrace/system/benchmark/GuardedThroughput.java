package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** The workload {@code replicated}, where an ACL decides each request and quotas count it but are never reached. */
final class GuardedThroughput implements BenchmarkWorkload {
    private static final String FORBIDDEN = "forbidden";
    private static final String NODE_LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
            + " username=\"node\" password=\"benchmark\" user_node=\"benchmark\";";
    private static final double UNREACHED_BYTES_PER_SECOND = 1e11;

    @Override
    public String name() {
        return "acls-and-quotas";
    }

    /**
     * Kafka's controllers serve only super users until they have loaded the ACLs. The clients are ANONYMOUS and must not be
     * one, so the nodes sign in on the controller listener.
     */
    @Override
    public Map<String, String> brokerSettings() {
        return Map.of(
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "allow.everyone.if.no.acl.found", "true",
                "super.users", "User:node",
                "listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                "sasl.mechanism.controller.protocol", "PLAIN",
                "listener.name.controller.sasl.enabled.mechanisms", "PLAIN",
                "listener.name.controller.plain.sasl.jaas.config", NODE_LOGIN);
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var everyClient = new ClientQuotaEntity(Collections.singletonMap(ClientQuotaEntity.CLIENT_ID, null));
        var quotas = List.of(
                new ClientQuotaAlteration.Op("producer_byte_rate", UNREACHED_BYTES_PER_SECOND),
                new ClientQuotaAlteration.Op("consumer_byte_rate", UNREACHED_BYTES_PER_SECOND),
                new ClientQuotaAlteration.Op("request_percentage", 100_000.0));
        cluster.resultOf(cluster.admin()
                .alterClientQuotas(List.of(new ClientQuotaAlteration(everyClient, quotas)))
                .all());
        cluster.resultOf(cluster.admin()
                .createAcls(List.of(allow("User:ANONYMOUS", Throughput.TOPIC_PREFIX), allow("User:other", FORBIDDEN)))
                .all());
        await().atMost(BenchmarkCluster.TIMEOUT)
                .untilAsserted(() -> assertThatThrownBy(() -> cluster.resultOf(cluster.admin()
                                .describeTopics(List.of(FORBIDDEN))
                                .allTopicNames()))
                        .hasCauseInstanceOf(TopicAuthorizationException.class));
        return new Throughput(name()).run(cluster, options);
    }

    private static AclBinding allow(String principal, String topicPrefix) {
        return new AclBinding(
                new ResourcePattern(ResourceType.TOPIC, topicPrefix, PatternType.PREFIXED),
                new AccessControlEntry(principal, "*", AclOperation.ALL, AclPermissionType.ALLOW));
    }
}
