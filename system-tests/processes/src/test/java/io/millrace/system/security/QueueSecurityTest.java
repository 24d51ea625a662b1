package io.millrace.system.security;

import static io.millrace.system.grpc.ReceiveStreamClient.joining;
import static io.millrace.system.grpc.ReceiveStreamClient.receiving;
import static io.millrace.system.security.SecuredCluster.allow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.millrace.core.stats.ClientName;
import io.millrace.system.grpc.ReceiveStreamClient;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DescribeQueueRequest;
import io.millrace.v1.Disposition;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.QueuePartition;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.QuotaSubject;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.RedriveDeadLettersRequest;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What PermissionTableTest does not cover of QueueService: open streams, hidden topics, a redrive's topics, and quotas. */
@Tag("slow")
class QueueSecurityTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(
            1,
            Map.of(
                    "group.share.min.heartbeat.interval.ms",
                    "100",
                    "group.share.heartbeat.interval.ms",
                    "100",
                    "offsets.topic.num.partitions",
                    "1",
                    "quota.window.num",
                    "2"));

    private final String topic = CLUSTER.newTopic();
    private final String group = "group-of-" + topic;
    private final String deadLetters = "dlq." + topic;
    private final Channel admin = CLUSTER.channel("admin");
    private final Channel alice = CLUSTER.channel("alice");
    private final AclEntry readGroup = allow("alice", "READ", "GROUP", group);
    private final AclEntry readTopic = allow("alice", "READ", "TOPIC", topic);

    @BeforeEach
    void configureGroup() {
        var stub = AdminServiceGrpc.newBlockingStub(admin);
        stub.createTopic(CreateTopicRequest.newBuilder()
                .setName(deadLetters)
                .putConfigs("errors.deadletterqueue.group.enable", "true")
                .build());
        stub.alterConfigs(AlterConfigsRequest.newBuilder()
                .setResource(ConfigResource.newBuilder().setGroup(group))
                .putSet("share.auto.offset.reset", "earliest")
                .putSet("errors.deadletterqueue.topic.name", deadLetters)
                .build());
    }

    @ParameterizedTest
    @ValueSource(strings = {"GROUP", "TOPIC"})
    void anOpenStreamEndsWhenItsPermissionIsTakenAway(String taken) {
        CLUSTER.setAcls(readGroup, readTopic, allow("alice", "DESCRIBE", "TOPIC", topic));
        write("held");
        ReceiveStreamClient member = receiving(alice, joining(group, topic).setMaxUnsettled(1));
        member.take(1);

        AclEntry denial = SecuredCluster.denial(taken.equals("GROUP") ? readGroup : readTopic);
        CLUSTER.admin.security().createAcls(List.of(denial)).join();

        assertThatThrownBy(member::awaitEnd).hasMessageContaining("lacks READ on " + taken.toLowerCase(Locale.ROOT));
        assertThat(receiving(admin, joining(group, topic)).take(1).get(0).count())
                .isEqualTo(2);
    }

    @Test
    void aDescriptionLeavesOutTopicsThatTheCallerMayNotDescribe() {
        write("one");
        receiving(admin, joining(group, topic)).take(1);

        CLUSTER.setAcls(readGroup);
        assertThat(describe(alice)).isEmpty();
        CLUSTER.setAcls(readGroup, readTopic);
        assertThat(describe(alice)).extracting(QueuePartition::getTopic).containsOnly(topic);
    }

    @Test
    void aRedriveNeedsEachTopicThatItTouchesAndIsAudited() {
        write("rejected");
        ReceiveStreamClient member = receiving(admin, joining(group, topic));
        member.settle(Disposition.DISPOSITION_REJECT, member.take(1));
        member.leave();
        await().until(() -> describe(admin).get(0).getStartOffset() == 1);
        AdminServiceGrpc.newBlockingStub(admin)
                .deleteRecords(DeleteRecordsRequest.newBuilder()
                        .setTopic(topic)
                        .setBeforeOffset(1)
                        .build());
        var request = RedriveDeadLettersRequest.newBuilder().setGroupId(group).build();
        var stub = QueueServiceGrpc.newBlockingStub(alice);
        List<AclEntry> needs = List.of(
                readGroup,
                allow("alice", "READ", "TOPIC", deadLetters),
                readTopic,
                allow("alice", "WRITE", "TOPIC", topic));

        for (AclEntry missing : needs) {
            CLUSTER.setAcls(needs.stream().filter(each -> !each.equals(missing)).toArray(AclEntry[]::new));
            assertThatThrownBy(() -> stub.redriveDeadLetters(request))
                    .as("without %s", missing)
                    .hasMessageStartingWith("PERMISSION_DENIED");
        }

        CLUSTER.setAcls(needs.toArray(AclEntry[]::new));
        try (var audit = new AuditLines()) {
            assertThat(stub.redriveDeadLetters(request).getRewritten()).isOne();
            assertThat(audit.with(
                            "operation=RedriveDeadLetters",
                            "principal=User:alice",
                            "resource=" + group,
                            "topic=" + deadLetters,
                            "rewritten=1"))
                    .hasSize(1);
        }
    }

    @Test
    void aStreamIsHeldToItsFetchQuota() {
        CLUSTER.setAcls(readGroup, readTopic);
        CLUSTER.admin
                .security()
                .alterQuota(
                        QuotaSubject.newBuilder().setClientId(group).build(),
                        Map.of("consumer_byte_rate", 100_000L),
                        List.of())
                .join();
        write("x".repeat(150_000));
        write("y".repeat(150_000));
        Channel limited = CLUSTER.channel(
                1,
                Map.of(
                        "authorization",
                        SecuredCluster.basic("alice", SecuredCluster.password("alice")),
                        "millrace-client-id",
                        group));
        long startNs = System.nanoTime();

        receiving(limited, joining(group, topic)).take(2);

        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(490));
        assertThat(CLUSTER.nodes.broker(1).stats().clients().totals()).containsKey(new ClientName("User:alice", group));
    }

    private void write(String value) {
        RecordServiceGrpc.newBlockingStub(admin)
                .produce(ProduceRequest.newBuilder()
                        .setTopic(topic)
                        .setPartition(0)
                        .addRecords(NewRecord.newBuilder().setValue(ByteString.copyFromUtf8(value)))
                        .build());
    }

    private List<QueuePartition> describe(Channel caller) {
        return QueueServiceGrpc.newBlockingStub(caller)
                .describeQueue(
                        DescribeQueueRequest.newBuilder().setGroupId(group).build())
                .getPartitionsList();
    }
}
