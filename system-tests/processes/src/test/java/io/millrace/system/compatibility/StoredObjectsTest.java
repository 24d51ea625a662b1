package io.millrace.system.compatibility;

import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.ClusterSpec;
import io.millrace.testkit.LocalCluster;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each archive is a node's data directory and its object store, with tiered topics and a backup. Archives are never
 * changed; {@code -DkeepFormat=2} adds one.
 */
@Tag("slow")
class StoredObjectsTest extends ScriptFixture {
    private static final Path ARCHIVES = Path.of("src/test/resources/stored-objects");

    static List<Path> archives() throws IOException {
        return DataArchive.allIn(ARCHIVES);
    }

    @ParameterizedTest
    @MethodSource("archives")
    void eachStoredFormatIsReadAndRestored(Path archive) throws Exception {
        DataArchive.unpack(archive, source());

        restoreAndCheck();
        try (LocalCluster node = sourceNode();
                var data = new SampleData(node.start().bootstrapServers())) {
            data.check();
            data.writeAgain();
        }
    }

    @Test
    void aRestoreBringsBackOneOfEverything() throws Exception {
        try (LocalCluster node = sourceNode();
                var data = new SampleData(node.start().bootstrapServers());
                var clients = new StockClients(node.bootstrapServers())) {
            data.write();
            tier(clients, "events", 5);
            tier(clients, "ledger", 6);
            data.check();
            scripts.start("millrace", "backup now --bootstrap-server", node.bootstrapServers())
                    .exits(0);
        }
        if (System.getProperty("keepFormat") != null) {
            DataArchive.pack(source(), ARCHIVES.resolve("format-" + System.getProperty("keepFormat") + ".zip"));
        }

        restoreAndCheck();
    }

    private void restoreAndCheck() throws Exception {
        try (var target = TestCluster.of(1, SampleData.SETTINGS);
                var data = new SampleData(target.start().bootstrapServers())) {
            scripts.start("millrace", "restore --from", storeUrl(), "--bootstrap-server", target.bootstrapServers())
                    .exits(0);

            data.check();
            SampleAccess.check(
                    data.admin, target.broker(1).metadata().image().access().credentials());
            data.writeAgain();
        }
    }

    private static void tier(StockClients clients, String topic, long endOffset) throws Exception {
        clients.setConfig(ConfigResource.Type.TOPIC, topic, "remote.storage.enable", "true")
                .get();
        clients.setConfig(ConfigResource.Type.TOPIC, topic, "local.retention.ms", "1")
                .get();
        await().atMost(StockClients.TIMEOUT)
                .until(() -> clients.offset(new TopicPartition(topic, 0), OffsetSpec.earliestLocal()) == endOffset);
    }

    private LocalCluster sourceNode() {
        var settings = new HashMap<>(SampleData.SETTINGS);
        settings.putAll(Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", storeUrl(),
                "backup.enable", "true",
                "log.retention.check.interval.ms", "100"));
        return new LocalCluster(
                new ClusterSpec(ClusterLayout.combined(1), TestCluster.withTestDefaults(settings), source(), 0));
    }

    private Path source() {
        return directory.resolve("source");
    }

    private String storeUrl() {
        return "file://" + source().resolve("store");
    }
}
