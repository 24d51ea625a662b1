package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.v1.QuorumMember;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class ProcessQuorumTest {
    @Test
    void aKilledControllerIsReplacedAtOnceAndAFrozenOneAfterTheTimeout(@TempDir Path directory) throws Exception {
        var patient = Map.of("controller.quorum.fetch.timeout.ms", "3600000");
        try (var cluster = new ProcessCluster(directory, patient);
                var clients = new StockClients(cluster.layout.bootstrapServers())) {
            cluster.start();
            clients.awaitBrokers(3);
            int controller = clients.controller();

            cluster.freeze(controller);
            int other = controller % 3 + 1;
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> cluster.output(other).contains("No active controller answers"));
            cluster.kill(controller);

            clients.awaitBrokers(2);
            assertThat(clients.controller()).isNotEqualTo(controller);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aBareMajorityCommitsThoughAConfirmationWasLost(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory);
                ProxiedNetwork network = cluster.proxyNetwork()) {
            cluster.start();
            try (var clients = new StockClients(cluster.layout.bootstrapServers())) {
                clients.awaitBrokers(3);
                clients.createTopic("t", Map.of(), List.of(List.of(1, 2, 3)));
                int dead = clients.controller() % 3 + 1;
                cluster.kill(dead);
                clients.awaitBrokers(2);
                int leader = clients.controller();
                int follower = 1 + 2 + 3 - dead - leader;
                Path log = cluster.layout.logDirectory(follower).resolve("__cluster_metadata");
                long lastWrite = LogFiles.lastWrite(log);

                // A leader that hears nothing soon steps down, so the log entry itself must trigger the cut. Its size
                // tells it from heartbeats.
                var cut = network.cutRepliesTo(leader, follower, 8000);
                String bulk = new Random(1)
                        .ints(2500, 0, Integer.MAX_VALUE)
                        .mapToObj(id -> "0:" + id)
                        .collect(Collectors.joining(","));
                var change = clients.setConfig(
                        ConfigResource.Type.TOPIC, "t", "leader.replication.throttled.replicas", bulk);
                await().pollDelay(Duration.ZERO)
                        .pollInterval(Duration.ofMillis(5))
                        .atMost(StockClients.TIMEOUT)
                        .until(() -> cut.isDone() && LogFiles.lastWrite(log) > lastWrite);
                network.breakConnections();
                network.restoreLinks();

                change.get();
            }
        }
    }

    @Test
    void oneNodeGrowsToThreeAndIsThenRemovedAndKilled(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory, 1, Map.of())) {
            cluster.start();
            cluster.addNode("broker,controller");
            cluster.addNode("broker,controller");
            try (var clients = new StockClients(cluster.layout.bootstrapServers());
                    var admin = Admin.connect(cluster.layout.bootstrapServers())) {
                clients.awaitBrokers(3);
                clients.createTopic("t", Map.of("min.insync.replicas", "2"), List.of(List.of(1, 2, 3)));
                Map<Long, String> acknowledged;
                try (var writer = new SteadyWriter(clients, "t", 1)) {
                    writer.awaitProgress();
                    for (int id : List.of(2, 3)) {
                        admin.cluster()
                                .addVoter(
                                        id, cluster.layout.controllerAddress(id).toString())
                                .join();
                    }
                    admin.cluster().removeVoter(1).join();
                    clients.awaitFullIsr("t");
                    cluster.kill(1);
                    writer.awaitProgress();
                    acknowledged = writer.finish().get(0);
                }

                cluster.kill(2);
                cluster.kill(3);
                cluster.start(2);
                cluster.start(3);
                clients.awaitBrokers(2);
                assertThat(admin.cluster().describeQuorum().join().getVotersList())
                        .extracting(QuorumMember::getId)
                        .containsExactly(2, 3);
                List<String> stored = clients.read("t", 0);
                acknowledged.forEach((offset, value) ->
                        assertThat(stored.get(offset.intValue())).isEqualTo(value));
            }
        }
    }
}
