package io.millrace.system.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Records wait for {@code share.delivery.delay.ms} on brokers with a small heap, while a worker polls. */
final class DelayedQueue implements BenchmarkWorkload {
    private static final int HEAP_MIB = 256;
    private static final int PARTITIONS = 6;
    private static final int RECORD_BYTES = 1000;

    @Override
    public String name() {
        return "queue-delayed";
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public boolean needsCluster() {
        return false;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        cluster.start("-Xmx" + HEAP_MIB + "m");

        var group = new ShareGroup(cluster, Map.of("share.delivery.delay.ms", Integer.toString(options.delayMs)));
        String topic = "delayed-" + UUID.randomUUID();
        cluster.createTopic(topic, PARTITIONS);

        int total = options.delayedMegabytes * (1_000_000 / RECORD_BYTES);
        List<Double> latenessMs = Collections.synchronizedList(new ArrayList<>());
        var settling = group.settle(topic, 1, total, record -> latenessMs.add(latenessMs(record, options.delayMs)));
        new NumberedRecords(cluster, BenchmarkClient.KAFKA, topic, RECORD_BYTES)
                .write(options.delayedMegabytes, Map.of(), 1);
        var samples = new FigureSamples("queue-delayed: ");
        samples.addCount("records that wait at once", total - latenessMs.size());
        samples.add("memory while they wait, MiB", cluster.nodes().memoryMiB());
        cluster.resultOf(settling);
        cluster.requireAllInSync();

        samples.add("memory once all are settled, MiB", cluster.nodes().memoryMiB());
        samples.add("lateness of the first, ms", latenessMs.get(0));
        Collections.sort(latenessMs);
        samples.add("lateness p50, ms", SteadyTraffic.percentile(latenessMs, 50));
        samples.add("lateness p99, ms", SteadyTraffic.percentile(latenessMs, 99));
        return samples.medians();
    }

    /** Throws if the record is early. The producer, the brokers and the worker share one clock. */
    private static double latenessMs(ConsumerRecord<byte[], byte[]> record, int delayMs) {
        Duration late = Duration.between(Instant.ofEpochMilli(record.timestamp() + delayMs), Instant.now());
        if (late.isNegative()) {
            throw new IllegalStateException("Offset " + record.offset() + " has come " + late.negated() + " early");
        }
        return late.toNanos() / 1e6;
    }
}
