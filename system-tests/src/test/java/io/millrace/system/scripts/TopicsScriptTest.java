package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.NewTopic;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TopicsScriptTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @AutoClose
    Scripts scripts;

    @BeforeEach
    void restartStoppedNodes(@TempDir Path folder) {
        scripts = new Scripts(folder);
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
        assertThat(CLUSTER.broker(1).image().topic("life")).isNull();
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
        assertThat(run("topics", "--lst").exits(1).err()).hasLineCount(1).contains("--lst");
        assertThat(scripts.start("kafka-topics.sh", "--zookeeper zk:2181/kafka --list")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("kafka-topics.sh --bootstrap-server zk:9092 --list");
    }

    @Test
    void aDeadAddressIsPassedOverAndReportedIfAlone() throws IOException {
        String dead = "--bootstrap-server 127.0.0.1:" + FreePorts.next();
        Run alone = scripts.start("kafka-topics.sh", dead, "--list");
        scripts.start("kafka-topics.sh", dead + "," + CLUSTER.address(2), "--list")
                .exits(0);
        assertThat(alone.exits(1).err()).hasLineCount(1).contains("Connection refused");
    }

    private Run run(String tool, String... words) throws IOException {
        return scripts.start(
                "kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), String.join(" ", words));
    }

    private static void create(String name, Map<String, String> configs, List<Integer> replicas) {
        var topic = new NewTopic(name, NewTopic.DEFAULT, NewTopic.DEFAULT, List.of(replicas), configs);
        assertThat(CLUSTER.broker(1)
                        .topics()
                        .create(topic, false, 30_000)
                        .join()
                        .isOk())
                .isTrue();
    }
}
