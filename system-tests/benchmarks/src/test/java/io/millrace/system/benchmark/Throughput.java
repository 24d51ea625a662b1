package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** One client fills a new topic, and reads it back. Each workload says how it differs from {@code replicated}. */
final class Throughput implements BenchmarkWorkload {
    /** The default on a machine of 16 cores. */
    static final int MANY_SHARDS = 8;

    static final String TOPIC_PREFIX = "filled-";

    static final List<BenchmarkWorkload> ALL = List.of(
            new Throughput("single").onOneNode().producer("acks", "1"),
            new Throughput("replicated"),
            new Throughput("bulk").producer("batch.size", 512 << 10),
            new Throughput("small-records").values(RecordValues.random(100)),
            new Throughput("fsync").flushed(),
            new Throughput("threads").withShards(MANY_SHARDS),
            new Throughput("events")
                    .withShards(3)
                    .keyed(24)
                    .values(RecordValues.json(300))
                    .producer("compression.type", "zstd"),
            new Throughput("wide").withShards(MANY_SHARDS).keyed(600).values(RecordValues.json(1000)),
            new Throughput("transactional").client(BenchmarkClient.KAFKA_TRANSACTIONAL),
            new Throughput("own-client").client(BenchmarkClient.MILLRACE),
            new Throughput("unary-grpc").client(BenchmarkClient.UNARY_GRPC),
            new Throughput("librdkafka").client(BenchmarkClient.KCAT).values(RecordValues.json(1000)));

    private final String name;
    private int maxNodes = Integer.MAX_VALUE;
    private OptionalInt shards = OptionalInt.empty();
    private int partitions = 6;
    private BenchmarkClient client = BenchmarkClient.KAFKA;
    private RecordValues values = RecordValues.random(1000);
    private IntFunction<byte[]> keys = NumberedRecords.NO_KEYS;
    private Map<String, ?> producer = Map.of();
    private boolean isFlushed;

    Throughput(String name) {
        this.name = name;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return Math.min(maxNodes, options.nodes);
    }

    @Override
    public OptionalInt shards() {
        return shards;
    }

    @Override
    public boolean runsOnKafka() {
        return !usesGrpc();
    }

    @Override
    public boolean canRun() {
        return client != BenchmarkClient.KCAT || Kcat.isInstalled();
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
        String filled = TOPIC_PREFIX + UUID.randomUUID();
        cluster.createTopic(filled, partitions, isFlushed ? Map.of("flush.messages", "1") : Map.of());
        // A write that waits for the disk would take minutes otherwise.
        int megabytes = isFlushed ? Math.max(1, options.megabytes / 4) : options.megabytes;
        var records = new NumberedRecords(cluster, client, filled, values, keys);

        measure("write", () -> records.write(megabytes, producer, 1), cluster, samples);
        measure("read", records::read, cluster, samples);
        cluster.requireAllInSync();
        cluster.deleteTopic(filled);
        // Otherwise the next round would pay for deleting this one's files.
        LockSupport.parkNanos((long) (options.roundSeconds / 2 * 1e9));
    }

    private void measure(
            String activity, Supplier<NumberedRecords.Cost> transfer, BenchmarkCluster cluster, FigureSamples samples) {
        var counts = new ShardCounts(cluster);
        NumberedRecords.Cost cost = transfer.get();
        samples.add(activity + ", MB/s", cost.megabytesPerSecond());
        samples.add("CPU to " + activity + ", s/GB", cost.cpuSecondsPerGb());
        // Our client reads from a stream, which is one request however much it carries.
        if (client != BenchmarkClient.MILLRACE) {
            counts.addTo(samples, activity);
        }
    }

    private boolean usesGrpc() {
        return client == BenchmarkClient.MILLRACE || client == BenchmarkClient.UNARY_GRPC;
    }

    private Throughput onOneNode() {
        maxNodes = 1;
        return this;
    }

    private Throughput withShards(int count) {
        shards = OptionalInt.of(count);
        return this;
    }

    private Throughput keyed(int partitionCount) {
        keys = NumberedRecords.DISTINCT_KEYS;
        partitions = partitionCount;
        return this;
    }

    private Throughput client(BenchmarkClient other) {
        client = other;
        return this;
    }

    private Throughput values(RecordValues other) {
        values = other;
        return this;
    }

    private Throughput producer(String setting, Object value) {
        producer = Map.of(setting, value);
        return this;
    }

    private Throughput flushed() {
        isFlushed = true;
        return this;
    }
}
