package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** From asking for a wide topic until each partition has acknowledged a write, and what the idle cluster costs then. */
final class ManyPartitions implements BenchmarkWorkload {
    private static final String TOPIC = "wide";

    @Override
    public String name() {
        return "partitions";
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples("partitions: ");
        long startNs = System.nanoTime();
        cluster.requestTopic(TOPIC, options.partitions, Map.of());
        Map<String, Object> settings = cluster.connectionSettings();
        // A batch for each partition has to fit into the producer's memory.
        settings.put("batch.size", 1024);
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (var write : IntStream.range(0, options.partitions)
                    .mapToObj(partition -> producer.send(new ProducerRecord<>(TOPIC, partition, null, new byte[1])))
                    .toList()) {
                cluster.resultOf(write);
            }
        }
        samples.add("until all are written to, s", (System.nanoTime() - startNs) / 1e9);

        LockSupport.parkNanos((long) (options.warmUpSeconds / 2 * 1e9));
        double idleSeconds = 3 * options.roundSeconds;
        double cpuBefore = cluster.nodes().cpuSeconds();
        LockSupport.parkNanos((long) (idleSeconds * 1e9));
        samples.add("idle CPU, % of a core", 100 * (cluster.nodes().cpuSeconds() - cpuBefore) / idleSeconds);
        cluster.requireAllInSync();
        return samples.medians();
    }
}
