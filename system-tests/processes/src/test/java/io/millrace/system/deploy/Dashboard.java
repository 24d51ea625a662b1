package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.link.ClosedSource;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;

/** The shipped Grafana dashboard's queries, and a scrape to hold them against. */
final class Dashboard {
    private static final Path FILE = Path.of("../../deploy/prometheus/grafana-dashboard.json");

    record Query(String expression, String legend) {}

    private Dashboard() {}

    static List<Query> queries() throws IOException {
        var queries = new ArrayList<Query>();
        for (JsonElement panel :
                JsonParser.parseString(Files.readString(FILE)).getAsJsonObject().getAsJsonArray("panels")) {
            if (!panel.getAsJsonObject().get("type").getAsString().equals("row")) {
                for (JsonElement each : panel.getAsJsonObject().getAsJsonArray("targets")) {
                    JsonObject target = each.getAsJsonObject();
                    queries.add(new Query(
                            target.get("expr").getAsString(),
                            target.has("legendFormat")
                                    ? target.get("legendFormat").getAsString()
                                    : ""));
                }
            }
        }
        assertThat(queries).hasSizeGreaterThan(30);
        return queries;
    }

    /**
     * The series of a broker that has a follower, a client, an error, a lagging group, a queue, a store and a link, with the labels that Prometheus
     * adds.
     */
    static Map<String, Double> scrapeWorkingCluster(Path directory) throws Exception {
        var settings = Map.of(
                "offsets.topic.num.partitions", "2",
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", "file://" + directory.resolve("store"));
        try (var cluster = TestCluster.of(2, settings).start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(List.of(1, 2)));
            clients.write("t", 0, List.of("unread"));
            // One group for each partition of the offsets topic, so that broker 1 coordinates one.
            for (String group : List.of("a", "b")) {
                clients.admin
                        .alterConsumerGroupOffsets(group, Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0)))
                        .all()
                        .get();
            }
            try (var wire = new RawKafkaConnection(cluster.address(1))) {
                wire.call(new HeartbeatRequestData().setGroupId("unknown"), 4, HeartbeatResponseData.class);
            }
            HeldUpQueue.createTopic(clients, "jobs", 1);
            for (String group : List.of("c", "d")) {
                HeldUpQueue.work(clients, group, "jobs").close();
            }
            ClosedSource.linkTo(cluster);
            var pages = new NodeHttpClient(cluster.address(1));
            await().until(() -> pages.get("/metrics").body().contains("millrace_consumer_lag_seconds{"));
            await().until(() -> pages.get("/metrics").body().contains("millrace_link_lag_seconds{"));
            await().until(() -> pages.get("/metrics").body().contains("millrace_share_backlog_seconds{"));
            await().until(() -> pages.get("/metrics").body().contains("millrace_share_waiting_records{"));
            var series = new TreeMap<String, Double>();
            String added = "{job=\"millrace\",instance=\"one\"";
            pages.metrics()
                    .forEach((name, value) -> series.put(
                            "millrace_"
                                    + (name.contains("{") ? name.replaceFirst("\\{", added + ",") : name + added + "}"),
                            value));
            return series;
        }
    }
}
