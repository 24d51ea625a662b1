package io.millrace.cli.top;

import static java.util.stream.Collectors.toMap;

import io.millrace.cli.top.TopReport.BrokerFigures;
import io.millrace.cli.top.TopReport.BrokerRow;
import io.millrace.cli.top.TopReport.ClientRow;
import io.millrace.cli.top.TopReport.ShardRow;
import io.millrace.cli.top.TopReport.TopicRow;
import io.millrace.v1.ClientTraffic;
import io.millrace.v1.DescribeLoadResponse;
import io.millrace.v1.ShardUsage;
import io.millrace.v1.TopicTraffic;
import io.millrace.v1.TrafficTotals;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Turns two polls into rates, each on its broker's own clock, and sums them over the brokers. */
final class RateCalculator {
    private record ClientKey(String principal, String clientId) {
        static ClientKey of(ClientTraffic client) {
            return new ClientKey(client.getPrincipal(), client.getClientId());
        }
    }

    // Sorted, so that rows with equal rates keep their order.
    private final Map<String, TrafficRates> topics = new TreeMap<>();
    private final Map<ClientKey, TrafficRates> clients =
            new TreeMap<>(Comparator.comparing(ClientKey::principal).thenComparing(ClientKey::clientId));
    private final List<ShardRow> shards = new ArrayList<>();
    private TrafficRates total = TrafficRates.NONE;

    private RateCalculator() {}

    static TopReport between(List<LoadSample> before, List<LoadSample> after, long timeMs) {
        var earlier = new HashMap<Integer, @Nullable DescribeLoadResponse>();
        before.forEach(sample -> earlier.put(sample.brokerId(), sample.load()));
        var sums = new RateCalculator();
        var brokers = new ArrayList<BrokerRow>();
        for (LoadSample sample : after) {
            brokers.add(new BrokerRow(
                    sample.brokerId(),
                    sample.state(),
                    sample.failure(),
                    sums.add(earlier.get(sample.brokerId()), sample.load())));
        }
        return sums.report(timeMs, brokers);
    }

    private @Nullable BrokerFigures add(@Nullable DescribeLoadResponse before, @Nullable DescribeLoadResponse after) {
        if (before == null || after == null || before.getStartTimeMs() != after.getStartTimeMs()) {
            return null;
        }
        double seconds = Math.max(1, after.getUptimeMs() - before.getUptimeMs()) / 1000.0;
        addTopics(before, after, seconds);
        addClients(before, after, seconds);
        for (int i = 0; i < after.getShardsCount(); i++) {
            ShardUsage shard = after.getShards(i);
            double busy = (shard.getBusyNs() - before.getShards(i).getBusyNs()) / 1e9 / seconds;
            shards.add(new ShardRow(after.getNodeId(), shard.getShard(), Math.min(1, busy), shard.getQueuedTasks()));
        }
        TrafficRates traffic = TrafficRates.between(before.getTraffic(), after.getTraffic(), seconds);
        total = total.plus(traffic);
        return new BrokerFigures(
                traffic,
                (after.getRequests() - before.getRequests()) / seconds,
                (after.getErrors() - before.getErrors()) / seconds,
                after.getConnections(),
                after.getQueuedIoTasks());
    }

    private void addTopics(DescribeLoadResponse before, DescribeLoadResponse after, double seconds) {
        Map<String, TrafficTotals> byId =
                before.getTopicsList().stream().collect(toMap(TopicTraffic::getTopicId, TopicTraffic::getTraffic));
        for (TopicTraffic topic : after.getTopicsList()) {
            TrafficTotals start = byId.getOrDefault(topic.getTopicId(), TrafficTotals.getDefaultInstance());
            topics.merge(
                    topic.getTopic(), TrafficRates.between(start, topic.getTraffic(), seconds), TrafficRates::plus);
        }
    }

    private void addClients(DescribeLoadResponse before, DescribeLoadResponse after, double seconds) {
        Map<ClientKey, TrafficTotals> byKey =
                before.getClientsList().stream().collect(toMap(ClientKey::of, ClientTraffic::getTraffic));
        for (ClientTraffic client : after.getClientsList()) {
            TrafficTotals start = byKey.getOrDefault(ClientKey.of(client), TrafficTotals.getDefaultInstance());
            clients.merge(
                    ClientKey.of(client),
                    TrafficRates.between(start, client.getTraffic(), seconds),
                    TrafficRates::plus);
        }
    }

    private TopReport report(long timeMs, List<BrokerRow> brokers) {
        shards.sort(Comparator.comparingDouble(ShardRow::busy).reversed());
        return new TopReport(
                timeMs,
                brokers.stream().allMatch(broker -> broker.load() != null),
                total,
                brokers,
                busiestFirst(topics, TopicRow::new),
                busiestFirst(clients, (key, rates) -> new ClientRow(key.principal(), key.clientId(), rates)),
                shards);
    }

    private static <K, R> List<R> busiestFirst(Map<K, TrafficRates> rates, BiFunction<K, TrafficRates, R> row) {
        return rates.entrySet().stream()
                .filter(entry -> entry.getValue().bytes() > 0)
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().bytes()))
                .map(entry -> row.apply(entry.getKey(), entry.getValue()))
                .toList();
    }
}
