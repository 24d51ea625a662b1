package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the metrics, the doctor and the console say of a flipped bit that only the scrub meets. */
@Tag("slow")
class DamageReportTest {
    @TempDir
    Path directory;

    @Test
    void repairedDamageIsANoteAndLostRecordsAreAProblem() throws Exception {
        try (var cluster = new OperatedCluster(directory, Map.of("log.scrub.interval.ms", "1000"), VOTER, BROKER);
                var clients = new StockClients(cluster.nodes.bootstrapServers())) {
            var pages = new NodeHttpClient(cluster.nodes.address(2));
            cluster.place("copied", 1, 2);
            damageFirstOfTwoBatches(cluster, clients, "copied");

            await().atMost(Scripts.TIMEOUT)
                    .untilAsserted(() -> assertThat(pages.metrics())
                            .containsEntry("damaged_batches_total", 1.0)
                            .containsEntry("damaged_replicas", 0.0)
                            .containsEntry("lost_offsets_total", 0.0)
                            .containsEntry("scrub_overdue", 0.0)
                            .containsKey("scrub_last_end_time_seconds")
                            .doesNotContainEntry("scrubbed_bytes_total", 0.0));
            cluster.awaitWholeIsrs();
            assertThat(cluster.millrace("doctor").exits(0).out())
                    .startsWith("Note: Broker 2 has found 1 damaged batch since it started");

            cluster.place("lone", 2);
            damageFirstOfTwoBatches(cluster, clients, "lone");

            await().atMost(Scripts.TIMEOUT)
                    .untilAsserted(() -> assertThat(pages.metrics()).containsEntry("lost_offsets_total", 1.0));
            assertThat(cluster.millrace("doctor").exits(1).out()).contains("Broker 2 has given up 1 offset");
            assertThat(new NodeHttpClient(cluster.nodes.address(1))
                            .view("cluster")
                            .toString())
                    .contains("\"lostOffsets\":1");
        }
    }

    private static void damageFirstOfTwoBatches(OperatedCluster cluster, StockClients clients, String topic)
            throws Exception {
        clients.write(topic, 0, List.of("x".repeat(1000)));
        clients.write(topic, 0, List.of("sound"));
        Path segment = cluster.nodes.layout().logDirectory(2).resolve(topic + "-0/00000000000000000000.log");
        try (var file = new RandomAccessFile(segment.toFile(), "rw")) {
            file.seek(500);
            file.write('x' ^ 1);
        }
    }
}
