package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.http.NodeHttpClient;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;

/** What Millrace's metrics count between two moments. These show how work is spread, whatever the number of cores. */
final class ShardCounts {
    private final List<NodeHttpClient> brokers;
    private final List<Map<String, Double>> before;
    private final long startNs = System.nanoTime();

    /** Starts counting. For Kafka it does nothing. A scrape costs CPU, so it belongs outside what is timed. */
    ShardCounts(BenchmarkCluster cluster) {
        brokers = cluster.product() == Product.MILLRACE
                ? cluster.addresses().stream().map(NodeHttpClient::new).toList()
                : List.of();
        before = scrape();
    }

    /** Adds what has been counted so far under the name of the activity, and returns the number of clients' requests. */
    double addTo(FigureSamples samples, String activity) {
        if (brokers.isEmpty()) {
            return 0;
        }
        List<Map<String, Double>> after = scrape();
        double seconds = (System.nanoTime() - startNs) / 1e9;
        double requests = 0;
        double handOffs = 0;
        double lockWaitSeconds = 0;
        for (int i = 0; i < brokers.size(); i++) {
            DoubleSummaryStatistics busy = growth("shard_busy_seconds_total", before.get(i), after.get(i));
            if (busy.getCount() > 1) {
                samples.addCount(
                        "%s, busiest shard over the mean, broker %d".formatted(activity, i + 1),
                        busy.getMax() / busy.getAverage());
            }
            requests += growth("requests_total", before.get(i), after.get(i)).getSum();
            handOffs +=
                    growth("shard_handoffs_total", before.get(i), after.get(i)).getSum();
            lockWaitSeconds += growth("shard_lock_wait_seconds_total", before.get(i), after.get(i))
                    .getSum();
        }
        samples.addCount(activity + ", hand-offs for each request", handOffs / requests);
        samples.addCount(activity + ", all shards blocked on locks, ms/s", 1000 * lockWaitSeconds / seconds);
        return requests;
    }

    private List<Map<String, Double>> scrape() {
        return brokers.stream().map(NodeHttpClient::metrics).toList();
    }

    /** By how much each series of the counter has grown. */
    private static DoubleSummaryStatistics growth(String counter, Map<String, Double> from, Map<String, Double> to) {
        DoubleSummaryStatistics growth = to.keySet().stream()
                .filter(series -> series.startsWith(counter + "{"))
                .mapToDouble(series -> to.get(series) - from.getOrDefault(series, 0.0))
                .summaryStatistics();
        assertThat(growth.getCount()).as("series of " + counter).isPositive();
        return growth;
    }
}
