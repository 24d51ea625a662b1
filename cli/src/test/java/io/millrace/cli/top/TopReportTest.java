package io.millrace.cli.top;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.top.LoadSample.State;
import io.millrace.cli.top.TopReport.ClientRow;
import io.millrace.cli.top.TopReport.ShardRow;
import io.millrace.cli.top.TopReport.TopicRow;
import io.millrace.v1.ClientTraffic;
import io.millrace.v1.DescribeLoadResponse;
import io.millrace.v1.ShardUsage;
import io.millrace.v1.TopicTraffic;
import io.millrace.v1.TrafficTotals;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TopReportTest {
    @Test
    void ratesAreTakenOnEachBrokersClockAndSummed() {
        TopReport report = RateCalculator.between(
                List.of(
                        up(load(1, 1000).addTopics(topic("a", 100)).addTopics(topic("idle", 5))),
                        up(load(2, 50_000).addTopics(topic("a", 0)))),
                List.of(
                        up(load(1, 3000).addTopics(topic("a", 300)).addTopics(topic("idle", 5))),
                        up(load(2, 54_000).addTopics(topic("a", 400)).addTopics(topic("new", 4000)))),
                0);

        assertThat(report.complete()).isTrue();
        assertThat(report.topics())
                .containsExactly(new TopicRow("new", produced(1000)), new TopicRow("a", produced(200)));
        assertThat(report.shards()).containsExactly(new ShardRow(1, 0, 0.25, 0), new ShardRow(2, 0, 0.25, 0));
    }

    @Test
    void countsThatBeganAgainGiveNoNegativeRate() {
        TopReport report = RateCalculator.between(
                List.of(
                        up(load(1, 1000).addClients(client("back", 900))),
                        up(load(2, 1000).addTopics(topic("a", 900)))),
                List.of(
                        up(load(1, 2000).addClients(client("back", 10))),
                        up(load(2, 2000).setStartTimeMs(7).addTopics(topic("a", 1000)))),
                0);

        assertThat(report.clients()).containsExactly(new ClientRow("User:a", "back", produced(10)));
        assertThat(report.topics()).isEmpty();
        assertThat(report.complete()).isFalse();
    }

    @Test
    void theTablesFillTheScreenAndShowEveryKindOfRow() {
        DescribeLoadResponse.Builder busy = load(1, 2000).addClients(client("\u001b[2J\u009b\n", 1));
        IntStream.range(0, 100).forEach(i -> busy.addTopics(topic("topic-" + i, i)));
        var old = new LoadSample(2, State.OLD_RELEASE, null, "Upgrade it");
        TopReport report = RateCalculator.between(List.of(up(load(1, 1000))), List.of(up(busy), old), 0);

        for (int rows = 1; rows < 100; rows++) {
            assertThat(TopTables.lines(report, rows)).hasSize(rows);
        }
        assertThat(TopTables.lines(report, 24).stream()
                        .map(TopTables.Line::text)
                        .collect(Collectors.joining("|")))
                .contains(
                        "on 1 of 2 brokers",
                        "2  Old release",
                        "TOPIC  (88 more)",
                        "topic-99",
                        "\\u001b[2J\\u009b\\u000a",
                        "25%")
                .doesNotContainPattern("\\p{Cc}");
    }

    /** Its one shard is busy a quarter of the time. */
    private static DescribeLoadResponse.Builder load(int brokerId, long uptimeMs) {
        return DescribeLoadResponse.newBuilder()
                .setNodeId(brokerId)
                .setUptimeMs(uptimeMs)
                .addShards(ShardUsage.newBuilder().setBusyNs(uptimeMs * 250_000));
    }

    private static LoadSample up(DescribeLoadResponse.Builder load) {
        return new LoadSample(load.getNodeId(), State.UP, load.build(), null);
    }

    private static TopicTraffic.Builder topic(String name, long producedBytes) {
        return TopicTraffic.newBuilder()
                .setTopic(name)
                .setTopicId(name)
                .setTraffic(TrafficTotals.newBuilder().setProducedBytes(producedBytes));
    }

    private static ClientTraffic.Builder client(String id, long producedBytes) {
        return ClientTraffic.newBuilder()
                .setPrincipal("User:a")
                .setClientId(id)
                .setTraffic(TrafficTotals.newBuilder().setProducedBytes(producedBytes));
    }

    private static TrafficRates produced(double bytesPerSecond) {
        return new TrafficRates(bytesPerSecond, 0, 0, 0);
    }
}
