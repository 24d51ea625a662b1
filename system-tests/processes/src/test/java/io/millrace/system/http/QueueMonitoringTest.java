package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.millrace.common.Outcome;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.testkit.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The metrics, the console's views and the doctor, on a share group whose coordinator is not its partition's leader. */
@Tag("slow")
class QueueMonitoringTest {
    private static final String LABELS = "{group=\"workers\",topic=\"jobs\"}";

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(2, Map.of("offsets.topic.num.partitions", "1"));

    @AutoClose
    final StockClients clients = new StockClients(CLUSTER.bootstrapServers());

    @Test
    @SuppressWarnings("try") // The worker only has to hold its record.
    void eachStateOfARecordShowsAndTheBacklogOutlastsTheMembers(@TempDir Path directory) throws Exception {
        int coordinatorId = await().until(
                        () -> CLUSTER.broker(1)
                                .groups()
                                .findCoordinator("workers")
                                .get(),
                        Outcome::isOk)
                .value();
        int leaderId = 3 - coordinatorId;
        var coordinator = new NodeHttpClient(CLUSTER.address(coordinatorId));
        var leader = new NodeHttpClient(CLUSTER.address(leaderId));
        HeldUpQueue.createTopic(clients, "jobs", leaderId);
        try (var worker = HeldUpQueue.work(clients, "workers", "jobs");
                var scripts = new Scripts(directory)) {
            awaitMetrics(
                    leader,
                    Map.of(
                            "share_in_flight_records" + LABELS,
                            1.0,
                            "share_waiting_records" + LABELS,
                            1.0,
                            "share_pending_dead_letters" + LABELS,
                            1.0,
                            "share_partition_problems" + LABELS,
                            1.0,
                            "share_delivered_records_total",
                            5.0,
                            "share_accepted_records_total",
                            2.0,
                            "share_released_records_total",
                            1.0,
                            "share_rejected_records_total",
                            1.0,
                            "share_dead_letters_total",
                            0.0));
            awaitBacklog(coordinator, 3, 4, 1);
            for (NodeHttpClient node : List.of(leader, coordinator)) {
                assertThat(Path.of("../../docs/monitoring.md"))
                        .content()
                        .contains(node.metrics().keySet().stream()
                                .filter(series -> series.startsWith("share_"))
                                .map(series -> "`" + series.replaceFirst("\\{.*", "") + "`")
                                .toList());
                await().untilAsserted(() -> assertViews(node));
            }
            assertThat(coordinator.metrics())
                    .doesNotContainKeys("consumer_lag_records" + LABELS, "share_in_flight_records" + LABELS);
            assertThat(scripts.start("millrace", "doctor --json --bootstrap-server", CLUSTER.bootstrapServers())
                            .exits(1)
                            .out())
                    .contains("share_partition", "workers", "jobs-0", HeldUpQueue.DEAD_LETTERS);

            HeldUpQueue.createDeadLetterTopic(clients);
            awaitMetrics(
                    leader,
                    Map.of(
                            "share_pending_dead_letters" + LABELS,
                            0.0,
                            "share_partition_problems" + LABELS,
                            0.0,
                            "share_dead_letters_total",
                            1.0));
        }
        awaitMetrics(leader, Map.of("share_in_flight_records" + LABELS, 0.0));
        clients.write("jobs", 0, List.of("unread"));
        awaitBacklog(coordinator, 3, 3, 0);
    }

    private static void assertViews(NodeHttpClient node) {
        JsonObject listed = firstRow(node.view("groups"), "groups");
        assertThat(listed.get("type").getAsString()).isEqualTo("share");
        assertThat(listed.get("lag").getAsLong()).isEqualTo(3);

        JsonObject partition = firstRow(node.view("group?group=workers"), "offsets");
        assertThat(partition.get("committed").getAsLong()).isEqualTo(1);
        assertThat(partition.get("lag").getAsLong()).isEqualTo(3);
        assertThat(Duration.ofMillis(partition.get("ageMs").getAsLong()).toHours())
                .isEqualTo(4);
        assertThat(partition.get("load").toString())
                .contains("\"inFlight\":1,", "\"waiting\":1,", "\"deadLettersPending\":1,", HeldUpQueue.DEAD_LETTERS);
    }

    private static JsonObject firstRow(JsonObject view, String page) {
        JsonArray rows = view.getAsJsonObject(page).getAsJsonArray("rows");
        assertThat(rows).hasSize(1);
        return rows.get(0).getAsJsonObject();
    }

    private static void awaitBacklog(NodeHttpClient coordinator, double records, int ageHours, double members) {
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            Map<String, Double> metrics = coordinator.metrics();
            assertThat(metrics)
                    .containsEntry("share_backlog_records" + LABELS, records)
                    .containsEntry("share_group_members{group=\"workers\"}", members)
                    .doesNotContainKey("share_backlog_partial" + LABELS);
            assertThat(metrics.get("share_backlog_seconds" + LABELS))
                    .isBetween(ageHours * 3600.0, ageHours * 3600.0 + 600);
        });
    }

    private static void awaitMetrics(NodeHttpClient node, Map<String, Double> expected) {
        await().atMost(StockClients.TIMEOUT)
                .untilAsserted(() -> assertThat(node.metrics()).containsAllEntriesOf(expected));
    }
}
