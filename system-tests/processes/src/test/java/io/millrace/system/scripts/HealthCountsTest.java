package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import io.millrace.client.admin.NewTopic;
import io.millrace.system.http.NodeHttpClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console, the doctor, kafka-topics.sh and the metrics agree on the health of one cluster. */
@Tag("slow")
class HealthCountsTest {
    @TempDir
    Path directory;

    @Test
    void allCountAlikeAndNoneClaimsToKnowWithoutAQuorum() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, VOTER, VOTER)) {
            cluster.place("sound", 1, 2);
            cluster.place("short", 2, 1, 3);
            cluster.place("lone", 3);
            cluster.create(
                    NewTopic.named("strict").replicas(List.of(List.of(2, 3))).config("min.insync.replicas", "2"));
            cluster.stop(3);
            var pages = new NodeHttpClient(cluster.nodes.address(1));

            await().atMost(Scripts.TIMEOUT).untilAsserted(() -> {
                assertThat(pages.view("cluster").get("trouble"))
                        .hasToString("{\"offline\":1,\"underMinIsr\":2,\"underReplicated\":3}");
                assertThat(sum(cluster, "under_replicated_partitions")).isEqualTo(3);
                assertThat(sum(cluster, "under_min_isr_partitions")).isEqualTo(2);
            });
            assertThat(cluster.millrace("topics --describe --under-replicated-partitions")
                            .exits(0)
                            .out())
                    .hasLineCount(3);
            assertThat(cluster.millrace("topics --describe --under-min-isr-partitions")
                            .exits(0)
                            .out())
                    .hasLineCount(2);
            assertThat(cluster.millrace("doctor").exits(1).out())
                    .contains("3 partitions are under-replicated", "2 partitions are under min ISR");

            cluster.nodes.stop(2);
            await().atMost(Scripts.TIMEOUT)
                    .until(() -> pages.view("node").get("stale").getAsBoolean());
            JsonObject overview = pages.view("cluster");
            assertThat(overview.get("trouble").isJsonNull()).isTrue();
            assertThat(overview.get("quorum").isJsonNull()).isTrue();
            for (String view : List.of("topics", "topic?topic=sound", "replicas")) {
                assertThat(pages.view(view).toString())
                        .contains("UNKNOWN")
                        .doesNotContain("HEALTHY", "\"active\":true");
            }
            assertThat(pages.metrics())
                    .containsEntry("quorum_available", 0.0)
                    .containsKey("produced_records_total")
                    .doesNotContainKeys(
                            "active_brokers",
                            "offline_partitions",
                            "under_replicated_partitions",
                            "quorum_silence_seconds{voter=\"2\"}");
        }
    }

    private static double sum(OperatedCluster cluster, String metric) {
        return IntStream.of(1, 2)
                .mapToDouble(id ->
                        new NodeHttpClient(cluster.nodes.address(id)).metrics().getOrDefault(metric, 0.0))
                .sum();
    }
}
