package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.link.ClosedSource;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.share.HeldUpQueue;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shipped rules and the metrics that they read. Run by {@code -Ppromtool}, with promtool on the PATH. */
class AlertsWithPromtool {
    private static final Path SHIPPED = Path.of("../../deploy/prometheus").toAbsolutePath();
    private static final Path CASES =
            Path.of("src/test/resources/alerts.test.yml").toAbsolutePath();

    @TempDir
    Path directory;

    @Test
    void eachRuleFiresWhenItShouldAndNotBefore() throws IOException {
        try (var scripts = new Scripts(directory)) {
            scripts.start("/usr/bin/env", "promtool check config", SHIPPED.resolve("prometheus.yml"))
                    .exits(0);
            scripts.start("/usr/bin/env", "promtool test rules", CASES).exits(0);
        }
        assertThat(Files.readString(CASES)).contains(inRules("(?<=alert: )\\w+"));
    }

    @Test
    void aScrapeIsWellFormedAndHasAllThatTheRulesRead() throws Exception {
        var settings = Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", "file://" + directory.resolve("store"),
                "backup.enable", "true");
        try (var cluster = TestCluster.of(1, settings).start();
                var clients = new StockClients(cluster.bootstrapServers());
                var scripts = new Scripts(directory)) {
            clients.createTopic("t", Map.of(), List.of(List.of(1)));
            clients.write("t", 0, List.of("unread"));
            clients.admin
                    .alterConsumerGroupOffsets(
                            "a\"b\\c\nd", Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0)))
                    .all()
                    .get();
            HeldUpQueue.createTopic(clients, "jobs", 1);
            HeldUpQueue.work(clients, "workers", "jobs").close();
            ClosedSource.linkTo(cluster);
            var pages = new NodeHttpClient(cluster.address(1));
            await().untilAsserted(() -> assertThat(pages.get("/metrics").body()).contains(inRules("millrace_\\w+")));
            scripts.start("/usr/bin/env", "promtool check metrics")
                    .type(pages.get("/metrics").body())
                    .exits(0);
        }
    }

    private static List<String> inRules(String regex) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(SHIPPED.resolve("alerts.yml")))
                .results()
                .map(MatchResult::group)
                .toList();
    }
}
