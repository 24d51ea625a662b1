package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;

/** From producer to consumer, or to a share group's worker, on a cluster that has nothing else to do. */
record EndToEndLatency(String name, int perSecond, boolean isQueue) implements BenchmarkWorkload {
    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples(name + ": ");
        try (var traffic = isQueue
                ? new SteadyTraffic(cluster, perSecond, new ShareGroup(cluster, Map.of())::reader)
                : new SteadyTraffic(cluster, perSecond)) {
            // At so low a rate the JIT compiler needs longer to warm up.
            traffic.delaysFor(2 * options.warmUpSeconds);
            for (int round = 0; round < options.rounds; round++) {
                List<Double> delaysMs = traffic.delaysFor(2 * options.roundSeconds);
                samples.add("p50, ms", SteadyTraffic.percentile(delaysMs, 50));
                samples.add("p99, ms", SteadyTraffic.percentile(delaysMs, 99));
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }
}
