package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonParser;
import io.millrace.common.Uuids;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class TopicsScriptTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void topicsAreCreatedGrownDescribedAndDeleted() throws IOException {
        assertThat(run("topics", "--create --topic life --replica-assignment 2:3 --config retention.ms=90000")
                        .exits(0)
                        .out())
                .isEqualTo("Created topic life.\n");
        run("topics", "--alter --topic life --partitions 2 --replica-assignment 2:3,1:2")
                .exits(0);

        assertThat(run("topics", "--describe --topic li.e")
                        .exits(0)
                        .out()
                        .replaceFirst("TopicId: \\S{22}", "TopicId: ID"))
                .isEqualTo("""
                        Topic: life\tTopicId: ID\tPartitionCount: 2\tReplicationFactor: 2\tConfigs: min.insync.replicas=2,retention.ms=90000
                        \tTopic: life\tPartition: 0\tLeader: 2\tReplicas: 2,3\tIsr: 2,3\tElr: \tLastKnownElr:\s
                        \tTopic: life\tPartition: 1\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\tElr: \tLastKnownElr:\s
                        """);
        assertThat(run("topics", "--list --topic life,absent").exits(0).out()).isEqualTo("life\n");
        run("topics", "--delete --topic life").exits(0);
        assertThat(CLUSTER.broker(1).metadata().image().topic("life")).isNull();
    }

    @Test
    void topicsFailsOnlyWhereKafkasDoes() throws IOException {
        create("taken", Map.of(), List.of(1));
        assertThat(run("topics", "--create --topic taken").exits(1).out())
                .startsWith("Error while executing topic command : Topic 'taken' already exists");
        assertThat(run("topics", "--create --topic taken --if-not-exists")
                        .exits(0)
                        .out())
                .isEmpty();
        assertThat(run("topics", "--delete --topic absent").exits(1).out()).contains("does not exist");
        assertThat(run("topics", "--delete --topic absent --if-exists").exits(0).out())
                .isEmpty();
    }

    @Test
    void filtersChooseTheirPartitionsWhenABrokerIsDown() throws IOException {
        run("topics", "--create --topic ill --replica-assignment 1:2,1:3,3:2 --config min.insync.replicas=2")
                .exits(0);
        create("ill-lone", Map.of(), List.of(3));
        CLUSTER.stop(3);
        await().until(() -> !CLUSTER.broker(1).metadata().image().isActive(3));

        assertThat(rows("--under-replicated-partitions")).containsExactly("ill 1", "ill 2", "ill-lone 0");
        assertThat(rows("--under-min-isr-partitions")).containsExactly("ill 1", "ill 2", "ill-lone 0");
        assertThat(rows("--at-min-isr-partitions")).containsExactly("ill 0");
        assertThat(run("topics", "--describe --topic ill.* --unavailable-partitions")
                        .exits(0)
                        .out())
                .isEqualTo(
                        "\tTopic: ill-lone\tPartition: 0\tLeader: none\tReplicas: 3\tIsr: \tElr: 3\tLastKnownElr: \n");
        assertThat(run("topics", "--describe --topic ill.* --topics-with-overrides")
                        .exits(0)
                        .out())
                .hasLineCount(1)
                .startsWith("Topic: ill\t");
    }

    @Test
    void jsonHoldsWhatTheTextDoes() throws IOException {
        create("as-json", Map.of("retention.ms", "90000"), List.of(2, 1));
        String id = Uuids.format(
                CLUSTER.broker(1).metadata().image().topic("as-json").id());

        assertThat(run("topics", "--list --topic as-.* --json").exits(0).json()).hasToString("[\"as-json\"]");
        assertThat(run("topics", "--describe --json --topic-id=" + id).exits(0).json())
                .isEqualTo(JsonParser.parseString("""
                        [{"topic": "as-json", "topic_id": "%s", "internal": false, "partition_count": 1,
                          "replication_factor": 2, "configs": {"min.insync.replicas": "2", "retention.ms": "90000"},
                          "partitions": [{"partition": 0, "leader": 2, "leader_epoch": 0, "replicas": [2, 1],
                            "isr": [2, 1], "elr": [], "last_known_elr": [], "offline_replicas": [],
                            "adding_replicas": [], "removing_replicas": []}]}]
                        """.formatted(id)));
    }

    @Test
    void aTopicThatRefusesToGrowDoesNotHoldUpTheOthers() throws IOException {
        run("topics", "--create --topic grow-a --partitions 3").exits(0);
        create("grow-b", Map.of(), List.of(1));

        assertThat(run("topics", "--alter --topic grow-.* --partitions 2")
                        .exits(1)
                        .err())
                .hasLineCount(1);
        assertThat(CLUSTER.broker(1).metadata().image().topic("grow-b").partitionCount())
                .isEqualTo(2);
    }

    private List<String> rows(String filter) throws IOException {
        return run("topics", "--describe --topic ill.*", filter)
                .exits(0)
                .out()
                .lines()
                .map(row -> row.replaceFirst("\tTopic: (\\S+)\tPartition: (\\d+)\t.*", "$1 $2"))
                .toList();
    }

    private Run run(String tool, String... words) throws IOException {
        return scripts.start(
                "kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private static void create(String name, Map<String, String> configs, List<Integer> replicas) {
        var topic = new TopicSpec(name, TopicSpec.DEFAULT, TopicSpec.DEFAULT, List.of(replicas), configs);
        assertThat(CLUSTER.broker(1)
                        .topics()
                        .create(Permissions.unrestricted(), topic, false, 30_000)
                        .join()
                        .isOk())
                .isTrue();
    }
}
