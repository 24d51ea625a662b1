package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** What the brokers spend while each of several consumers follows every partition of a topic at its tail. */
record LiveReaders(String name, int consumers, int partitions, int perSecond, int fetchMinBytes)
        implements BenchmarkWorkload {
    @Override
    public OptionalInt shards() {
        return OptionalInt.of(Throughput.MANY_SHARDS);
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples(name + ": ");
        var total = new AtomicInteger(Integer.MAX_VALUE);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (var producer = new PacedProducer(cluster, partitions, perSecond, Map.of())) {
            List<Future<Integer>> received = Stream.generate(
                            () -> threads.submit(() -> follow(cluster, producer.topic(), total)))
                    .limit(consumers)
                    .toList();
            // A broker's first scrape loads classes on one shard, which would make that shard the busiest.
            var counts = new ShardCounts(cluster);
            int sent = producer.sendWhile(PacedProducer.lasting(options.warmUpSeconds));
            counts.addTo(new FigureSamples(""), "warm-up");

            counts = new ShardCounts(cluster);
            for (int round = 0; round < options.rounds; round++) {
                double cpuBefore = cluster.nodes().cpuSeconds();
                long startNs = System.nanoTime();
                sent += producer.sendWhile(PacedProducer.lasting(options.roundSeconds));
                double seconds = (System.nanoTime() - startNs) / 1e9;
                samples.add("CPU, % of a core", 100 * (cluster.nodes().cpuSeconds() - cpuBefore) / seconds);
            }
            total.set(sent);
            for (Future<Integer> count : received) {
                assertThat(count.get(BenchmarkCluster.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS))
                        .isEqualTo(sent);
            }
            counts.addTo(samples, "live");
        } finally {
            threads.shutdownNow();
        }
        cluster.requireAllInSync();
        return samples.medians();
    }

    /** Reads until it has the total, and returns how many it has. Throws if a record comes twice or out of order. */
    private int follow(BenchmarkCluster cluster, String topic, AtomicInteger total) {
        Map<String, Object> settings = cluster.connectionSettings();
        settings.put("fetch.min.bytes", fetchMinBytes);
        var lastDueNs = new HashMap<Integer, Long>();
        var read = new AtomicInteger();
        try (var reader = BenchmarkClient.KAFKA.reader(settings, topic)) {
            while (read.get() < total.get()) {
                reader.poll().into((value, partition) -> {
                    long dueNs = PacedProducer.dueNs(value);
                    Long previousNs = lastDueNs.put(partition, dueNs);
                    if (previousNs != null && dueNs - previousNs <= 0) {
                        throw new IllegalStateException("A record of partition " + partition + " is out of order");
                    }
                    read.incrementAndGet();
                });
            }
        }
        return read.get();
    }
}
