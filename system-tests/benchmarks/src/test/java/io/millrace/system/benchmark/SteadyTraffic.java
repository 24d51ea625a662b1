package io.millrace.system.benchmark;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Records at a fixed rate, each timed from when it was due until a consumer has it. */
final class SteadyTraffic implements AutoCloseable {
    private static final int PARTITIONS = 6;
    private static final int RECORD_BYTES = 1000;

    private final String topic = "steady-" + UUID.randomUUID();
    private final KafkaProducer<byte[], byte[]> producer;
    private final BenchmarkClient.Reader reader;
    private final long gapNs;

    SteadyTraffic(BenchmarkCluster cluster, int perSecond) throws Exception {
        cluster.createTopic(topic, PARTITIONS);
        Map<String, Object> settings = cluster.connectionSettings();
        settings.put("linger.ms", 0);
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        reader = BenchmarkClient.KAFKA.reader(cluster.connectionSettings(), topic);
        gapNs = 1_000_000_000L / perSecond;
    }

    /** Sends at least one record, and returns the latencies in ms, sorted. Every record must arrive. */
    List<Double> delaysWhile(BooleanSupplier goesOn) {
        CompletableFuture<Integer> sent =
                CompletableFuture.supplyAsync(() -> sendWhile(goesOn), task -> new Thread(task).start());
        var delaysMs = new ArrayList<Double>();
        long heardNs = System.nanoTime();
        while (!sent.isDone() || delaysMs.size() < sent.join()) {
            int before = delaysMs.size();
            reader.poll()
                    .into((value, partition) -> delaysMs.add(
                            (System.nanoTime() - ByteBuffer.wrap(value).getLong()) / 1e6));
            heardNs = delaysMs.size() > before ? System.nanoTime() : heardNs;
            if (System.nanoTime() - heardNs > BenchmarkCluster.TIMEOUT.toNanos()) {
                throw new IllegalStateException("A record has not arrived");
            }
        }
        Collections.sort(delaysMs);
        return delaysMs;
    }

    List<Double> delaysFor(double seconds) {
        long startNs = System.nanoTime();
        return delaysWhile(() -> System.nanoTime() - startNs < seconds * 1e9);
    }

    static double percentile(List<Double> sorted, int percent) {
        return sorted.get(sorted.size() * percent / 100);
    }

    @Override
    public void close() {
        producer.close();
        reader.close();
    }

    private int sendWhile(BooleanSupplier goesOn) {
        int count = 0;
        for (long dueNs = System.nanoTime(); count == 0 || goesOn.getAsBoolean(); dueNs += gapNs) {
            while (System.nanoTime() - dueNs < 0) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
            producer.send(new ProducerRecord<>(
                    topic,
                    count++ % PARTITIONS,
                    null,
                    ByteBuffer.allocate(RECORD_BYTES).putLong(dueNs).array()));
        }
        return count;
    }
}
