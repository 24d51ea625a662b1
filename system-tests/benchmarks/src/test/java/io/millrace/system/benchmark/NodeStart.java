package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** From launching a formatted node until a write to a new topic is acknowledged. */
final class NodeStart implements BenchmarkWorkload {
    @Override
    public String name() {
        return "start";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 1;
    }

    @Override
    public boolean needsCluster() {
        return false;
    }

    @Override
    public boolean stopsNodes() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples("start: ");
        for (int round = 0; round < options.rounds; round++) {
            cluster.nodes().formatAnew();
            try (var writer = BenchmarkClient.KAFKA.writer(
                    cluster.clientSettings(Map.of("linger.ms", 0, "reconnect.backoff.ms", 20, "retry.backoff.ms", 20)),
                    "first")) {
                long startNs = System.nanoTime();
                cluster.nodes().launchAll();
                cluster.resultOf(writer.write(new byte[1]));
                samples.add("until the first write, s", (System.nanoTime() - startNs) / 1e9);
            }
            LockSupport.parkNanos((long) (options.roundSeconds * 1e9));
            samples.add("memory, MiB", cluster.nodes().memoryMiB());
        }
        return samples.medians();
    }
}
