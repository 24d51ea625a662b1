package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.ReplicaNotAvailableException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** One node with two log directories, under Kafka's clients and the scripts. The first also holds the metadata. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class LogDirMovesTest extends ScriptFixture {
    private static final String RATE = "replica.alter.log.dirs.io.max.bytes.per.second";
    private static final TopicPartition FIRST = new TopicPartition("t", 0);
    private static final List<String> VALUES =
            IntStream.range(0, 300).mapToObj(i -> i + "x".repeat(1000)).toList();

    private Path first;
    private Path second;
    private TestCluster cluster;
    private StockClients clients;

    @BeforeEach
    void start() {
        first = directory.resolve("first");
        second = directory.resolve("second");
        cluster = TestCluster.of(
                        1,
                        Map.of(
                                "log.dirs",
                                first + "," + second,
                                "cordoned.log.dirs",
                                second.toString(),
                                "balancer.stable.ms",
                                "0"))
                .start();
        clients = new StockClients(cluster.bootstrapServers());
    }

    @AfterEach
    void stop() {
        clients.close();
        cluster.close();
    }

    @Test
    void aSoleReplicaMovesBackAndForthWithoutOneFailedWrite() throws Exception {
        createInFirst(1);
        var sent = new ArrayList<>(VALUES);
        try (var producer = new KafkaProducer<>(
                clients.with(Map.of("retries", 0, "enable.idempotence", false)),
                new StringSerializer(),
                new StringSerializer())) {
            for (Path target : List.of(second, first, second, first, second)) {
                move(FIRST, target);
                await().pollInSameThread().pollInterval(Duration.ofMillis(1)).until(() -> {
                    sent.add(sent.size() + "y".repeat(5000));
                    producer.send(new ProducerRecord<>("t", sent.get(sent.size() - 1)))
                            .get();
                    return isIn(target, FIRST);
                });
            }
        }

        assertThat(clients.read("t", 0)).isEqualTo(sent);
        assertThat(first.resolve("t-0")).doesNotExist();
        restart();
        assertThat(clients.read("t", 0)).isEqualTo(sent);
    }

    @Test
    void aThrottledPlanIsShownCancelledAndResumedAfterARestart() throws Exception {
        createInFirst(1);
        Path plan = Files.writeString(directory.resolve("plan.json"), """
                {"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1],"log_dirs":["%s"]}]}""".formatted(second));

        assertThat(reassign("--execute --replica-alter-log-dirs-throttle 100", plan))
                .contains("Successfully started moving log directory to " + second);
        assertThat(reassign("--verify", plan))
                .contains("Reassignment of replica t-0-1 is still in progress.")
                .doesNotContain("Clearing");
        assertThat(describe(second).replicaInfos().get(FIRST).offsetLag()).isPositive();
        assertThat(reassign("--cancel --preserve-throttles", plan))
                .contains("Successfully cancelled log directory move for: t-0-1");
        assertThat(describe(second).replicaInfos()).isEmpty();
        await().until(() -> {
            try (var files = Files.list(second)) {
                return files.noneMatch(Files::isDirectory);
            }
        });

        move(FIRST, second);
        restart();
        await().until(() -> describe(second).replicaInfos().containsKey(FIRST));
        assertThat(describe(second).replicaInfos().get(FIRST).isFuture()).isTrue();
        set(RATE, "100000000");
        await().until(() -> isIn(second, FIRST));
        assertThat(reassign("--verify", plan))
                .contains("Reassignment of replica t-0-1 completed successfully.", "Clearing");
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void cordonsKeepReplicasOut() throws Exception {
        clients.createTopic("t", Map.of(), List.of(List.of(1), List.of(1)));
        clients.write("t", 0, List.of("a"));
        assertThat(describe(second).isCordoned()).isTrue();
        assertThat(describe(second).replicaInfos()).isEmpty();
        assertThatThrownBy(() -> move(FIRST, second)).hasCauseInstanceOf(InvalidReplicaAssignmentException.class);
        assertThatThrownBy(() -> set("cordoned.log.dirs", "/elsewhere")).hasMessageContaining("not in log.dirs");

        cordonAll("*", true);
        assertThatThrownBy(() -> clients.admin
                        .createTopics(List.of(new NewTopic("u", 1, (short) 1)))
                        .all()
                        .get())
                .hasCauseInstanceOf(InvalidReplicationFactorException.class);
        assertThatThrownBy(() -> clients.createTopic("u", Map.of(), List.of(List.of(1))))
                .hasMessageContaining("cordoned");

        cordonAll("", false);
        assertThatThrownBy(() -> move(new TopicPartition("u", 0), first))
                .hasCauseInstanceOf(ReplicaNotAvailableException.class);
        clients.createTopic("u", Map.of(), List.of(List.of(1)));
        await().until(() -> isIn(first, new TopicPartition("u", 0)));
    }

    @Test
    void theBalancerFillsAnEmptyDirectoryAndADrainEmptiesIt() throws Exception {
        createInFirst(4);
        set("balancer.log.dirs.min.imbalance.bytes", "500000");
        await().atMost(StockClients.TIMEOUT)
                .until(() -> describe(first).replicaInfos().size() == 2);

        assertThat(scripts.start(
                                "millrace",
                                "broker drain 1 --bootstrap-server " + cluster.address(1),
                                "--log-dir",
                                second)
                        .exits(0)
                        .out())
                .contains("is empty and cordoned; 2 replicas moved");
        assertThat(describe(first).replicaInfos()).hasSize(4);

        restart();
        for (int partition = 0; partition < 4; partition++) {
            assertThat(clients.read("t", partition)).isEqualTo(VALUES);
        }
    }

    private void createInFirst(int partitions) throws Exception {
        clients.createTopic("t", Map.of("segment.bytes", "50000"), Collections.nCopies(partitions, List.of(1)));
        for (int partition = 0; partition < partitions; partition++) {
            clients.write("t", partition, VALUES);
        }
        set("cordoned.log.dirs", "");
    }

    private void cordonAll(String value, boolean isCordoned) throws Exception {
        set("cordoned.log.dirs", value);
        await().until(() -> cluster.broker(1).metadata().image().broker(1).cordoned() == isCordoned);
    }

    private void restart() {
        cluster.stop(1);
        cluster.start();
    }

    private void set(String key, String value) throws Exception {
        clients.setConfig(ConfigResource.Type.BROKER, "1", key, value).get();
    }

    private void move(TopicPartition partition, Path target) throws Exception {
        var replica = new TopicPartitionReplica(partition.topic(), partition.partition(), 1);
        clients.admin
                .alterReplicaLogDirs(Map.of(replica, target.toString()))
                .all()
                .get();
    }

    private boolean isIn(Path logDir, TopicPartition partition) throws Exception {
        var replica = describe(logDir).replicaInfos().get(partition);
        return replica != null && !replica.isFuture();
    }

    private LogDirDescription describe(Path logDir) throws Exception {
        return clients.admin
                .describeLogDirs(List.of(1))
                .allDescriptions()
                .get()
                .get(1)
                .get(logDir.toString());
    }

    private String reassign(String words, Path plan) throws IOException {
        return scripts.start(
                        "kafka-reassign-partitions.sh",
                        "--bootstrap-server " + cluster.address(1),
                        words + " --reassignment-json-file",
                        plan)
                .exits(0)
                .out();
    }
}
