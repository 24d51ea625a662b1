package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Release;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.SupportBundle;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace support-bundle, on real processes that log to no file. StuckShardTest has the case of a stuck shard. */
@Tag("slow")
class SupportBundleTest extends ScriptFixture {
    @Test
    void itHasEveryNodeAndSaysWhatIsMissingAsTheClusterFails() throws Exception {
        var layout = TestCluster.layOut(
                directory, List.of("broker", "broker", "controller", "controller"), Map.of("num.partitions", "7"));
        layout.nodeIds().forEach(layout::format);
        Path archive = directory.resolve("bundle.zip");
        String server = "--bootstrap-server " + layout.address(1);
        try (var cluster = new ProcessCluster(layout);
                var clients = new StockClients(layout.bootstrapServers())) {
            cluster.start();
            clients.awaitBrokers(2);
            clients.createTopic("orders", Map.of("retention.ms", "123456"), List.of(List.of(1, 2)));
            clients.setConfig(ConfigResource.Type.BROKER, "", "log.retention.ms", "654321")
                    .get();

            SupportBundle healthy = SupportBundle.collect(scripts, archive, server);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(archive)))
                    .isEqualTo("rw-------");
            assertThat(healthy.text("summary.txt")).contains("Nothing is missing.");
            assertThat(healthy.text("cluster/quorum.txt")).contains("leader_id");
            for (int id : layout.nodeIds()) {
                assertHasNode(healthy, id);
                assertThat(healthy.text("node-" + id + "/settings.txt"))
                        .containsSubsequence(
                                "CLUSTER", "log.retention.ms=654321", "FILE", "num.partitions=7", "DEFAULT");
            }

            cluster.kill(4);
            // Voter 3 may have been the active controller, which answers until it notices that it has no majority.
            await().atMost(StockClients.TIMEOUT)
                    .until(() -> new NodeHttpClient(layout.address(1))
                            .get("/metrics")
                            .body()
                            .lines()
                            .anyMatch(line -> line.matches("millrace_quorum_available 0(\\.0)?")));
            cluster.freeze(2);
            SupportBundle broken = SupportBundle.collect(scripts, archive, server, "--timeout 20");
            assertHasNode(broken, 1);
            assertHasNode(broken, 3);
            assertThat(broken.files().keySet()).noneMatch(path -> path.matches("node-[24]/.*"));
            assertThat(broken.text("summary.txt"))
                    .containsPattern("Broker 2: .*timed out")
                    .containsPattern("Voter 4: .*Connection refused")
                    .contains("cluster/quorum.txt: ");

            cluster.kill(1);
            cluster.start(1);
            await().atMost(StockClients.TIMEOUT)
                    .ignoreExceptions()
                    .until(() -> new NodeHttpClient(layout.address(1))
                                    .get("/health/live")
                                    .statusCode()
                            == 200);
            SupportBundle restarted = SupportBundle.collect(scripts, archive, server, "--timeout 20");
            assertHasNode(restarted, 3);
            assertThat(restarted.text("node-1/node.txt")).contains("started=false");
            assertThat(restarted.text("summary.txt")).contains("node-1/metadata.txt: The node has no metadata");
        }
    }

    @Test
    void withoutAnyBrokerOrPlaceToWriteItFailsAndLeavesNoFile(@TempDir Path empty) throws IOException {
        String server = "--bootstrap-server 127.0.0.1:" + FreePorts.next();
        assertThat(scripts.start("millrace", "support-bundle --timeout 8", server, "--output", empty.resolve("b.zip"))
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("Nothing could be collected", "Connection refused");
        assertThat(scripts.start("millrace", "support-bundle", server, "--output", empty.resolve("absent/b.zip"))
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("Cannot write " + empty.resolve("absent/b.zip"));
        assertThat(scripts.start("millrace", "support-bundle", server, "--output", empty)
                        .exits(1)
                        .err())
                .contains("must name a file");
        assertThat(scripts.start("millrace", "support-bundle --timeout 0", server)
                        .exits(1)
                        .err())
                .contains("at least 1");
        assertThat(empty).isEmptyDirectory();
    }

    private static void assertHasNode(SupportBundle bundle, int id) {
        String node = "node-" + id + "/";
        assertThat(bundle.text(node + "node.txt")).contains("Node " + id + " of cluster", Release.version(), "-Xmx1g");
        assertThat(bundle.text(node + "metadata.txt"))
                .contains("retention.ms=123456", "orders-0 Partition[replicas=[1, 2]");
        assertThat(bundle.text(node + "metrics.txt")).contains("\nmillrace_ready ");
        assertThat(bundle.text(node + "threads.txt")).contains("\"millrace-link", "\tat ");
        assertThat(bundle.text(node + "log.txt")).contains("starts node " + id, "is ready");
    }
}
