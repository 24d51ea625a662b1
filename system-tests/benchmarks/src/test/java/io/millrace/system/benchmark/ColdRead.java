package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A consumer reads a topic that is only on disk, while others write and read at the tail of another. */
final class ColdRead implements BenchmarkWorkload {
    @Override
    public String name() {
        return "cold-read";
    }

    @Override
    public boolean stopsNodes() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var transfers = new ArrayList<NumberedRecords>();
        for (int round = 0; round < options.rounds; round++) {
            cluster.createTopic("cold-" + round, 6);
            transfers.add(new NumberedRecords(cluster, BenchmarkClient.KAFKA, "cold-" + round, 1000));
            transfers.get(round).write(options.megabytes, Map.of("batch.size", 512 << 10), 1);
        }
        // The kernel keeps pages that are dirty or mapped.
        cluster.nodes().stop();
        cluster.nodes().evictSegments();
        cluster.nodes().launchAll();
        cluster.awaitAllInSync();

        var samples = new FigureSamples("cold-read: ");
        try (var traffic = new SteadyTraffic(cluster, 200)) {
            traffic.delaysFor(options.warmUpSeconds);
            for (NumberedRecords transfer : transfers) {
                CompletableFuture<NumberedRecords.Cost> read =
                        CompletableFuture.supplyAsync(transfer::read, task -> new Thread(task).start());
                samples.add("live p99, ms", SteadyTraffic.percentile(traffic.delaysWhile(() -> !read.isDone()), 99));
                samples.add("read, MB/s", read.join().megabytesPerSecond());
                samples.add(
                        "CPU to read, live traffic included, s/GB", read.join().cpuSecondsPerGb());
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }
}
