package io.millrace.system.scripts;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Partition;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The scripts that reassign partitions, elect leaders and show log directories. */
@Tag("slow")
class ReplicaScriptsTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.withRoles(List.of("broker,controller", "broker", "broker"), Map.of("balancer.enable", "false"));

    @AutoClose
    StockData data;

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
        data = new StockData(CLUSTER);
    }

    @Test
    void aGeneratedPlanIsExecutedAndVerified() throws Exception {
        create("planned", 1, 2);
        Path topics = Files.writeString(directory.resolve("topics.json"), "{\"topics\":[{\"topic\":\"planned\"}]}");

        List<String> proposal = reassign("--generate --broker-list 2,3 --topics-to-move-json-file", topics)
                .exits(0)
                .out()
                .lines()
                .toList();
        assertThat(proposal)
                .containsExactly(
                        "Current partition replica assignment",
                        planText("planned", "1,2"),
                        "",
                        "Proposed partition reassignment configuration",
                        planText("planned", "2,3"));
        Path plan = Files.writeString(directory.resolve("plan.json"), proposal.get(4));
        assertThat(withPlan("--execute --throttle 10000000", plan).exits(0).out())
                .contains(planText("planned", "1,2"), "The inter-broker throttle limit was set to 10000000 B/s")
                .endsWith("Successfully started partition reassignment for planned-0\n");
        await().until(() -> partition("planned").replicas().equals(List.of(2, 3)));

        assertThat(withPlan("--verify", plan).exits(0).out()).isEqualTo("""
                Status of partition reassignment:
                Reassignment of partition planned-0 is completed.

                Clearing broker-level throttles on brokers 1,2,3
                Clearing topic-level throttles on topic planned
                """);
        assertNoThrottle("planned");
    }

    @Test
    void aThrottledReassignmentIsShownAndCancelled() throws Exception {
        create("slow", 1, 2);
        fill("slow");
        Path plan = plan("slow", "3,1");

        withPlan("--execute --throttle 1", plan).exits(0);

        Run listed = reassign("--list");
        Run described = run("topics", "--describe --topic slow");
        Run shell = run("metadata-shell", "get /brokers/topics/slow");
        assertThat(listed.exits(0).out()).isEqualTo("""
                Current partition reassignments:
                slow-0: replicas: 3,1,2. adding: 3. removing: 2.
                """);
        assertThat(described.exits(0).out())
                .contains(
                        "ReplicationFactor: 2\t",
                        "follower.replication.throttled.replicas=0:3",
                        "\tReplicas: 3,1,2\tIsr: 1,2\tAdding Replicas: 3\tRemoving Replicas: 2\t");
        assertThat(shell.exits(0).out()).contains("\"adding_replicas\":{\"0\":[3]},\"removing_replicas\":{\"0\":[2]}");
        assertThat(withPlan("--verify", plan).exits(0).out())
                .contains("slow-0 is still in progress")
                .doesNotContain("Clearing");
        assertThat(withPlan("--execute", plan).exits(1).err()).contains("--additional");

        assertThat(withPlan("--cancel", plan).exits(0).out())
                .startsWith("Successfully cancelled partition reassignment for: slow-0\n");
        assertThat(partition("slow").replicas()).containsExactly(1, 2);
        assertNoThrottle("slow");
    }

    @Test
    void aRefusedPlanChangesNothing() throws Exception {
        create("kept", 1, 2);
        Path toDirectory = Files.writeString(
                directory.resolve("directory.json"), planText("kept", "1,3").replace("any", "/disk"));

        Run unknown = withPlan("--execute --throttle 1", plan("kept", "1,99"));
        Run directory = withPlan("--execute --throttle 1", toDirectory);

        assertThat(unknown.exits(1).err()).hasLineCount(1).contains("Unknown broker id 99");
        assertThat(directory.exits(1).err()).hasLineCount(1).contains("Broker 1 has no log directory '/disk'");
        assertThat(partition("kept").replicas()).containsExactly(1, 2);
        assertNoThrottle("kept");
    }

    @Test
    void anElectionFailsUntilThePreferredReplicaIsBack() throws Exception {
        create("elected", 3, 1, 2);
        String election = "--election-type preferred --topic elected --partition 0";
        stopBroker3();
        assertThat(run("leader-election", election).exits(1).out()).contains("elected-0", "not in sync");
        CLUSTER.start();
        await().until(() -> partition("elected").isr().contains(3));

        assertThat(run("leader-election", election).exits(0).out())
                .isEqualTo("Successfully completed leader election (PREFERRED) for partitions elected-0\n");
        assertThat(partition("elected").leader()).isEqualTo(3);
    }

    @Test
    void aNewFactorFillsTheOtherBrokersDirectories() throws Exception {
        create("widened", 1);

        run("topics", "--alter --topic widened --replication-factor 3").exits(0);

        await().until(() -> partition("widened").isr().size() == 3);
        assertThat(run("log-dirs", "--describe --broker-list 3 --topic-list widened")
                        .exits(0)
                        .out()
                        .replaceFirst("\"size\":[1-9]\\d*", "SIZE")
                        .replaceFirst("\"logDir\":\"/[^\"]+\"", "PATH"))
                .isEqualTo("""
                        Querying brokers for log directories information
                        Received log directory information from brokers 3
                        {"brokers":[{"broker":3,"logDirs":[{"partitions":[{"partition":"widened-0",SIZE,\
                        "offsetLag":0,"isFuture":false}],"error":null,PATH}]}],"version":1}
                        """);
        assertThat(run("topics", "--alter --topic widened --replication-factor 4")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("4");
    }

    @Test
    void theToolsCopeWithAReplicaOfAnUnregisteredBroker() throws Exception {
        create("orphaned", 1, 2, 3);
        stopBroker3();

        assertThat(scripts.start("kafka-cluster.sh", "unregister --id 3 -b " + CLUSTER.address(1))
                        .exits(0)
                        .out())
                .isEqualTo("Broker 3 is no longer registered.\n");

        Run described = run("topics", "--describe --under-replicated-partitions --topic orphaned");
        Run shell = run("metadata-shell", "get /brokers/topics/orphaned");
        assertThat(described.exits(0).out()).contains("\tReplicas: 1,2,3\tIsr: 1,2\t");
        assertThat(shell.exits(0).out()).contains("\"0\":[1,2,3]");
        Path plan = plan("orphaned", "2,1");
        withPlan("--execute --throttle 10000000", plan).exits(0);
        assertThat(withPlan("--verify", plan).exits(0).out()).contains("orphaned-0 is completed");
    }

    private void create(String topic, Integer... replicas) throws Exception {
        data.topic(new NewTopic(topic, Map.of(0, List.of(replicas))), 3);
    }

    /** Writes more than a throttled reassignment can copy at once. */
    private static void fill(String topic) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", CLUSTER.bootstrapServers());
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int i = 0; i < 10; i++) {
                producer.send(new ProducerRecord<>(topic, new byte[100_000])).get();
            }
        }
    }

    private Path plan(String topic, String twoBrokers) throws IOException {
        return Files.writeString(directory.resolve("plan.json"), planText(topic, twoBrokers));
    }

    private static String planText(String topic, String twoBrokers) {
        return """
                {"version":1,"partitions":[{"topic":"%s","partition":0,"replicas":[%s],"log_dirs":["any","any"]}]}\
                """.formatted(topic, twoBrokers);
    }

    private Run withPlan(String words, Path plan) throws IOException {
        return reassign(words + " --reassignment-json-file", plan);
    }

    private Run reassign(String words) throws IOException {
        return run("reassign-partitions", words);
    }

    private Run reassign(String words, Path file) throws IOException {
        return scripts.start("kafka-reassign-partitions.sh", "--bootstrap-server " + CLUSTER.address(1), words, file);
    }

    private Run run(String tool, String words) throws IOException {
        return scripts.start("kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), words);
    }

    private static void assertNoThrottle(String topic) {
        ClusterImage image = image();
        assertThat(requireNonNull(image.topic(topic)).configs()).containsOnlyKeys("retention.ms");
        assertThat(CLUSTER.layout().brokerIds())
                .allSatisfy(id ->
                        assertThat(image.configs(ConfigResource.broker(id))).isEmpty());
    }

    private static void stopBroker3() {
        CLUSTER.stop(3);
        await().until(() -> !image().isActive(3));
    }

    private static Partition partition(String topic) {
        return requireNonNull(image().topic(topic)).partitions().get(0);
    }

    private static ClusterImage image() {
        return CLUSTER.broker(1).controller().currentImage(0).join().value();
    }
}
