package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/**
 * One client fills a new topic, and reads it back.
 *
 * @param ownClient whether that is Millrace's, over gRPC
 */
record Throughput(
        String name,
        int maxNodes,
        int recordBytes,
        boolean ownClient,
        Map<String, ?> producer,
        Map<String, String> topic)
        implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;

    static final List<BenchmarkWorkload> ALL = List.of(
            new Throughput("single", 1, 1000, false, Map.of("acks", "1"), Map.of()),
            replicated("replicated", 1000, Map.of(), Map.of()),
            replicated("bulk", 1000, Map.of("batch.size", 512 << 10), Map.of()),
            replicated("small-records", 100, Map.of(), Map.of()),
            replicated("fsync", 1000, Map.of(), Map.of("flush.messages", "1")),
            new Throughput("own-client", Integer.MAX_VALUE, 1000, true, Map.of(), Map.of()));

    private static Throughput replicated(
            String name, int recordBytes, Map<String, ?> producer, Map<String, String> topic) {
        return new Throughput(name, Integer.MAX_VALUE, recordBytes, false, producer, topic);
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return Math.min(maxNodes, options.nodes);
    }

    @Override
    public boolean runsOnKafka() {
        return !ownClient;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        for (int round = 0; round < options.warmUpRounds; round++) {
            round(cluster, options, new FigureSamples(""));
        }
        var samples = new FigureSamples(name + ": ");
        for (int round = 0; round < options.rounds; round++) {
            round(cluster, options, samples);
        }
        samples.add("memory, MiB", cluster.nodes().memoryMiB());
        return samples.medians();
    }

    private void round(BenchmarkCluster cluster, BenchmarkOptions options, FigureSamples samples) throws Exception {
        String filled = "filled-" + UUID.randomUUID();
        cluster.createTopic(filled, PARTITIONS, topic);
        BenchmarkClient client = ownClient ? BenchmarkClient.MILLRACE : BenchmarkClient.KAFKA;
        // A write that waits for the disk would take minutes otherwise.
        int megabytes = topic.containsKey("flush.messages") ? Math.max(1, options.megabytes / 4) : options.megabytes;
        var transfer = new NumberedRecords(cluster, client, filled, recordBytes, megabytes);

        double cpuBefore = cluster.nodes().cpuSeconds();
        samples.add("write, MB/s", megabytes / transfer.secondsToWrite(producer, 1));
        samples.add("CPU to write, s/GB", (cluster.nodes().cpuSeconds() - cpuBefore) * 1000 / megabytes);
        samples.add("read, MB/s", megabytes / transfer.secondsToRead());
        cluster.requireAllInSync();
        cluster.deleteTopic(filled);
        // Otherwise the next round would pay for deleting this one's files.
        LockSupport.parkNanos((long) (options.roundSeconds / 2 * 1e9));
    }
}
