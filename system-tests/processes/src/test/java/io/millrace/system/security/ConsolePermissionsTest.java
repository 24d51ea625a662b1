package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.allow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Channel;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.v1.AclEntry;
import io.millrace.v1.DescribeLoadRequest;
import io.millrace.v1.DescribeNodeRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.OperationsServiceGrpc;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Lists and metrics hold only what their caller may describe. PermissionTableTest covers the refusals. */
class ConsolePermissionsTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(1, Map.of());

    @Test
    void aHiddenTopicOrGroupIsNamedNowhere() throws Exception {
        String open = CLUSTER.newTopic();
        String hidden = CLUSTER.newTopic();
        for (String group : List.of("open-group", "hidden-group")) {
            CLUSTER.admin
                    .groups()
                    .alterOffsets(
                            group,
                            Map.of(
                                    new TopicPartition(open, 0), new OffsetAndMetadata(0),
                                    new TopicPartition(hidden, 0), new OffsetAndMetadata(0)))
                    .join();
        }
        CLUSTER.setAcls(allow("alice", "DESCRIBE", "TOPIC", open), allow("alice", "DESCRIBE", "GROUP", "open-group"));
        for (String view : List.of("topics", "replicas", "groups", "group?group=open-group")) {
            await().untilAsserted(
                            () -> assertThat(get("admin", "/console/" + view)).contains(open, hidden));
            assertThat(get("alice", "/console/" + view)).contains(open).doesNotContain(hidden, "hidden-group");
        }
        for (String view : List.of("groups?find=open-group", "group?group=open-group")) {
            assertThat(get("admin", "/console/" + view)).contains("\"partial\":false");
            assertThat(get("alice", "/console/" + view)).contains("\"partial\":true");
        }
        assertThat(get("alice", "/console/topic?topic=" + open)).contains("\"configs\":null");

        CLUSTER.setAcls(allow("alice", "DESCRIBE", "TOPIC", open), allow("alice", "DESCRIBE", "CLUSTER", ""));
        for (String path : List.of("/metrics", "/console/tree?path=brokers&path=topics")) {
            assertThat(get("admin", path)).contains(open, hidden);
            assertThat(get("alice", path)).contains(open).doesNotContain(hidden);
        }
        assertThat(get("admin", "/console/tree?path=config&path=topics")).contains(open);
        assertThat(get("alice", "/console/tree?path=config&path=topics")).doesNotContain(open);
    }

    @Test
    void theTrafficOfAHiddenTopicIsLeftOutAndFailedAuthenticationCounts() throws Exception {
        String open = CLUSTER.newTopic();
        String hidden = CLUSTER.newTopic();
        for (String topic : List.of(open, hidden)) {
            RecordServiceGrpc.newBlockingStub(CLUSTER.channel("admin"))
                    .produce(ProduceRequest.newBuilder()
                            .setTopic(topic)
                            .addRecords(NewRecord.getDefaultInstance())
                            .build());
        }
        CLUSTER.setAcls(allow("alice", "DESCRIBE", "TOPIC", open), allow("alice", "DESCRIBE", "CLUSTER", ""));

        assertThat(load(CLUSTER.channel("admin"))).contains(open, hidden);
        assertThat(load(CLUSTER.channel("alice"))).contains(open, "User:admin").doesNotContain(hidden);
        assertThatThrownBy(() -> load(CLUSTER.channel(1, Map.of()))).hasMessageContaining("UNAUTHENTICATED");
        assertThat(get("alice", "/metrics"))
                .contains("topic=\"" + open, "api=\"DescribeLoad\",error=\"SASL_AUTHENTICATION_FAILED\"")
                .doesNotContain(hidden);
    }

    @Test
    void aShareGroupsHiddenTopicAndDeadLetterTopicAreNamedNowhere() throws Exception {
        String topic = SecuredCluster.newName();
        String page = "/console/group?group=workers";
        try (var clients = new StockClients(
                CLUSTER.nodes.bootstrapServers(),
                SecuredCluster.login("PLAIN", "admin", SecuredCluster.password("admin")))) {
            HeldUpQueue.createTopic(clients, topic, 1);
            HeldUpQueue.work(clients, "workers", topic).close();
        }
        await().untilAsserted(() -> {
            assertThat(get("admin", page)).contains(topic, HeldUpQueue.DEAD_LETTERS);
            assertThat(node("admin")).contains(topic, HeldUpQueue.DEAD_LETTERS);
            assertThat(get("admin", "/metrics"))
                    .contains("share_backlog_records{group=\"workers", "share_waiting_records{group=\"workers");
        });

        AclEntry onCluster = allow("alice", "DESCRIBE", "CLUSTER", "");
        AclEntry onGroup = allow("alice", "DESCRIBE", "GROUP", "workers");
        AclEntry onTopic = allow("alice", "DESCRIBE", "TOPIC", topic);
        CLUSTER.setAcls(onCluster, onGroup);
        assertThat(get("alice", page) + get("alice", "/metrics") + node("alice"))
                .doesNotContain('"' + topic + '"', HeldUpQueue.DEAD_LETTERS);

        CLUSTER.setAcls(onCluster, onGroup, onTopic);
        assertThat(List.of(get("alice", page), node("alice")))
                .allSatisfy(text -> assertThat(text)
                        .contains(topic, "The cause is shown to")
                        .doesNotContain(HeldUpQueue.DEAD_LETTERS));
    }

    private static String node(String user) {
        return OperationsServiceGrpc.newBlockingStub(CLUSTER.channel(user))
                .describeNode(DescribeNodeRequest.getDefaultInstance())
                .toString();
    }

    private static String load(Channel channel) {
        return OperationsServiceGrpc.newBlockingStub(channel)
                .describeLoad(DescribeLoadRequest.getDefaultInstance())
                .toString();
    }

    private static String get(String user, String path) throws Exception {
        HttpResponse<String> reply = CLUSTER.get(path, SecuredCluster.basic(user, SecuredCluster.password(user)));
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return reply.body();
    }
}
