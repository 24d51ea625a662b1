package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The longest wait of a producer that writes one record at a time, when its partition's leader gets a signal. */
record FailoverTime(String name, String signal, boolean isController) implements BenchmarkWorkload {
    private static final int MAX_ROUNDS = 3;
    private static final String TOPIC = "failing";
    private static final long PAUSE_NS = 10_000_000;

    @Override
    public int nodes(BenchmarkOptions options) {
        return 3;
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
        var samples = new FigureSamples(name + ": ");
        for (int round = 0; round < Math.min(MAX_ROUNDS, options.rounds); round++) {
            cluster.start();
            samples.add("stall, s", stall(cluster, options));
        }
        return samples.medians();
    }

    private double stall(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int controller = cluster.controllerId();
        int victim = isController ? controller : controller % 3 + 1;
        cluster.createTopicLedBy(TOPIC, victim);

        Map<String, Object> settings = cluster.connectionSettings();
        settings.put("linger.ms", 0);
        if (signal.equals("STOP")) {
            // Otherwise the figure would be the client's own time-out.
            settings.put("request.timeout.ms", 500);
        }
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            var nextOffset = new AtomicLong();
            longestWait(producer, nextOffset, 2 * options.roundSeconds);
            cluster.requireAllInSync();
            cluster.nodes().signal(victim, signal);
            return longestWait(producer, nextOffset, options.roundSeconds);
        }
    }

    private static double longestWait(KafkaProducer<byte[], byte[]> producer, AtomicLong nextOffset, double seconds)
            throws Exception {
        long longestNs = 0;
        for (long startNs = System.nanoTime();
                System.nanoTime() - startNs < seconds * 1e9;
                LockSupport.parkNanos(PAUSE_NS)) {
            long sentNs = System.nanoTime();
            assertThat(producer.send(new ProducerRecord<>(TOPIC, new byte[1000]))
                            .get()
                            .offset())
                    .isEqualTo(nextOffset.getAndIncrement());
            longestNs = Math.max(longestNs, System.nanoTime() - sentNs);
        }
        return longestNs / 1e9;
    }
}
