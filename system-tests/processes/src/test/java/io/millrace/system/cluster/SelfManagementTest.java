package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.v1.QuorumMember;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * A cluster of real processes grows, shrinks and restarts under a stock producer. A failed run keeps its directory,
 * with the logs.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
@Tag("alone") // It bounds a wait, so no other test may compete for the cores.
@Tag("slow")
class SelfManagementTest {
    private static final String TOPIC = "numbers";
    private static final int PARTITIONS = 10;

    /**
     * At full rate, a small machine would be so busy that a write's latency told nothing of the controlled shutdown.
     */
    private static final Duration WRITE_INTERVAL = Duration.ofMillis(5);

    private static final String COMBINED = "broker,controller";
    private static final Map<TopicPartition, OffsetAndMetadata> OFFSETS =
            Map.of(new TopicPartition(TOPIC, 0), new OffsetAndMetadata(7));

    private ProcessCluster cluster;
    private StockClients clients;
    private Admin admin;

    @BeforeEach
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        cluster = new ProcessCluster(
                directory,
                Map.of(
                        "offsets.topic.num.partitions",
                        "3",
                        "balancer.stable.ms",
                        "1000",
                        "leader.imbalance.check.interval.seconds",
                        "1"));
        cluster.start();
        clients = new StockClients(cluster.layout.bootstrapServers());
        admin = Admin.connect(cluster.layout.bootstrapServers());
        clients.awaitBrokers(3);
        clients.admin
                .createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 3)))
                .all()
                .get();
        clients.awaitFullIsr(TOPIC);
        clients.admin.alterConsumerGroupOffsets("g", OFFSETS).all().get();
    }

    @AfterEach
    void stop() {
        cluster.close();
        clients.close();
        admin.close();
    }

    @Test
    void itGrowsRepairsDrainsReplacesAVoterAndRestartsWithNoWriteLostOrRefused() throws Exception {
        try (var writer = new SteadyWriter(clients, TOPIC, PARTITIONS, 4 * PARTITIONS, WRITE_INTERVAL)) {
            writer.awaitProgress();

            cluster.addNode(COMBINED);
            awaitEvenlySpreadOver(1, 2, 3, 4);

            setRepairDelay("2000");
            cluster.kill(3);
            awaitEvenlySpreadOver(1, 2, 4);
            setRepairDelay("900000");

            cluster.addNode(COMBINED);
            awaitEvenlySpreadOver(1, 2, 4, 5);
            admin.operations().drain(1).join();
            awaitEvenlySpreadOver(2, 4, 5);

            admin.cluster()
                    .addVoter(4, cluster.layout.controllerAddress(4).toString())
                    .join();
            admin.cluster().removeVoter(3).join();
            assertThat(admin.cluster().describeQuorum().join().getVotersList())
                    .extracting(QuorumMember::getId)
                    .containsExactly(1, 2, 4);

            writer.awaitProgress();
            restartInTurn(writer, 1, 2, 4, 5);

            writer.finishAndVerify(clients, TOPIC);
        }
        assertThat(clients.admin
                        .listConsumerGroupOffsets("g")
                        .partitionsToOffsetAndMetadata()
                        .get())
                .isEqualTo(OFFSETS);
    }

    private void restartInTurn(SteadyWriter writer, int... ids) throws Exception {
        var unused = writer.takeLongestWait();
        for (int id : ids) {
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> admin.operations().checkStop(id).join().getSafe());
            assertThat(cluster.stop(id)).isZero();
            cluster.start(id);
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> clients.admin.describeCluster().nodes().get().stream()
                            .anyMatch(node -> node.id() == id));
            // The broker has caught up, and leads its preferred partitions again.
            awaitEvenlySpreadOver(2, 4, 5);
            writer.awaitProgress();
        }
        // A failed controlled shutdown would leave writes waiting for a time-out.
        Duration stall = writer.takeLongestWait();
        System.out.println("The longest wait of a write during the restarts: " + stall.toMillis() + " ms");
        assertThat(stall).isLessThan(Duration.ofSeconds(1));
    }

    /** Every partition has three replicas in sync on these brokers, whose counts are within one of each other. */
    private void awaitEvenlySpreadOver(Integer... ids) {
        await().atMost(StockClients.TIMEOUT)
                .ignoreExceptions()
                .pollInterval(Duration.ofMillis(300))
                .untilAsserted(() -> {
                    var partitions = new ArrayList<>(clients.partitions(TOPIC));
                    partitions.addAll(clients.partitions("__consumer_offsets"));
                    assertThat(partitions)
                            .allMatch(each ->
                                    each.replicas().size() == 3 && each.isr().size() == 3);
                    assertEven(
                            partitions.stream()
                                    .flatMap(each -> each.replicas().stream())
                                    .map(node -> node.id()),
                            ids);
                    assertEven(partitions.stream().map(each -> each.leader().id()), ids);
                });
    }

    private static void assertEven(Stream<Integer> holders, Integer... ids) {
        Map<Integer, Long> counts = holders.collect(Collectors.groupingBy(id -> id, Collectors.counting()));
        assertThat(counts).containsOnlyKeys(ids);
        assertThat(Collections.max(counts.values()) - Collections.min(counts.values()))
                .as("the gap in %s", counts)
                .isLessThanOrEqualTo(1);
    }

    private void setRepairDelay(String ms) throws Exception {
        clients.setConfig(ConfigResource.Type.BROKER, "", "repair.delay.ms", ms).get();
    }
}
