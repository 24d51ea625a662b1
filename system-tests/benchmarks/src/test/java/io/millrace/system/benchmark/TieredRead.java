package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A consumer reads a topic that is only in the store, while others write and read at the tail of another. */
final class TieredRead implements BenchmarkWorkload {
    private static final int PARTITIONS = 100;
    private static final int RECORD_BYTES = 1000;
    private static final int SEGMENT_BYTES = 2 << 20;

    @Override
    public String name() {
        return "tiered-read";
    }

    @Override
    public boolean needsStore() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int records = 0;
        // One round warms up, with a topic of its own, so that no later one finds its records in a cache.
        for (int round = -1; round < options.rounds; round++) {
            cluster.createTopic(topicOf(round), PARTITIONS, TieredTopics.configs(SEGMENT_BYTES));
            var written = new NumberedRecords(cluster, BenchmarkClient.KAFKA, topicOf(round), RECORD_BYTES);
            written.write(options.megabytes, Map.of("batch.size", 128 << 10), 1);
            records = written.written();
            TieredTopics.awaitOnlyInStore(cluster, topicOf(round), PARTITIONS, records);
        }
        return read(cluster, options, records);
    }

    private static List<Figure> read(BenchmarkCluster cluster, BenchmarkOptions options, int records) throws Exception {
        var samples = new FigureSamples("tiered-read: ");
        try (var traffic = new SteadyTraffic(cluster, 200);
                var reader = new ReaderProcess(cluster, RECORD_BYTES)) {
            for (int pass = 0; pass < options.warmUpRounds; pass++) {
                reader.read(topicOf(-1), records);
            }
            traffic.delaysFor(options.warmUpSeconds);
            for (int round = 0; round < options.rounds; round++) {
                String topic = topicOf(round);
                samples.add(
                        "live p99 alone, ms", SteadyTraffic.percentile(traffic.delaysFor(options.roundSeconds), 99));
                CompletableFuture<Double> read = CompletableFuture.supplyAsync(
                        () -> reader.read(topic, records), task -> new Thread(task).start());
                samples.add("live p99, ms", SteadyTraffic.percentile(traffic.delaysWhile(() -> !read.isDone()), 99));
                samples.add("read, MB/s", read.join());
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }

    private static String topicOf(int round) {
        return "remote" + round;
    }
}
