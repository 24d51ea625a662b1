package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A consumer reads a topic that is only in the store, while others write and read at the tail of another. */
final class TieredRead implements BenchmarkWorkload {
    private static final int PARTITIONS = 100;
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
        var topics = new ArrayList<NumberedRecords>();
        for (int round = 0; round < options.rounds; round++) {
            String topic = "remote-" + round;
            cluster.createTopic(topic, PARTITIONS, TieredTopics.configs(SEGMENT_BYTES));
            var records = new NumberedRecords(cluster, BenchmarkClient.KAFKA, topic, 1000);
            records.write(options.megabytes, Map.of("batch.size", 128 << 10), 1);
            TieredTopics.awaitOnlyInStore(cluster, topic, PARTITIONS, records.written());
            topics.add(records);
        }
        var samples = new FigureSamples("tiered-read: ");
        try (var traffic = new SteadyTraffic(cluster, 200)) {
            traffic.delaysFor(options.warmUpSeconds);
            for (NumberedRecords records : topics) {
                samples.add(
                        "live p99 alone, ms", SteadyTraffic.percentile(traffic.delaysFor(options.roundSeconds), 99));
                CompletableFuture<NumberedRecords.Cost> read =
                        CompletableFuture.supplyAsync(records::read, task -> new Thread(task).start());
                samples.add("live p99, ms", SteadyTraffic.percentile(traffic.delaysWhile(() -> !read.isDone()), 99));
                samples.add("read, MB/s", read.join().megabytesPerSecond());
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }
}
