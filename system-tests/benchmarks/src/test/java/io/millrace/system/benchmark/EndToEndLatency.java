package io.millrace.system.benchmark;

import java.util.List;

/** From producer to consumer, on a cluster that has nothing else to do. */
record EndToEndLatency(String name, int perSecond) implements BenchmarkWorkload {
    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples(name + ": ");
        try (var traffic = new SteadyTraffic(cluster, perSecond)) {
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
