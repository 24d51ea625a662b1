package io.millrace.system.benchmark;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes to the partitions of a new topic in turn, at a fixed rate. Each value begins with when it was due. */
final class PacedProducer implements AutoCloseable {
    static final int RECORD_BYTES = 1000;

    private final String topic = "steady-" + UUID.randomUUID();
    private final KafkaProducer<byte[], byte[]> producer;
    private final int partitions;
    private long gapNs;
    private int sent;

    PacedProducer(BenchmarkCluster cluster, int partitions, int perSecond, Map<String, ?> own) throws Exception {
        cluster.createTopic(topic, partitions);
        Map<String, Object> settings = cluster.connectionSettings();
        settings.putAll(own);
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        this.partitions = partitions;
        setRate(perSecond);
    }

    void setRate(int perSecond) {
        gapNs = 1_000_000_000L / perSecond;
    }

    String topic() {
        return topic;
    }

    /** Sends at least one record, and returns how many. */
    int sendWhile(BooleanSupplier goesOn) {
        return sendWhile(goesOn, (written, failure) -> {});
    }

    int sendWhile(BooleanSupplier goesOn, Callback answered) {
        int before = sent;
        for (long dueNs = System.nanoTime(); sent == before || goesOn.getAsBoolean(); dueNs += gapNs) {
            while (System.nanoTime() - dueNs < 0) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
            producer.send(
                    new ProducerRecord<>(
                            topic,
                            sent++ % partitions,
                            null,
                            ByteBuffer.allocate(RECORD_BYTES).putLong(dueNs).array()),
                    answered);
        }
        return sent - before;
    }

    void flush() {
        producer.flush();
    }

    /** Holds from now on, for so long. */
    static BooleanSupplier lasting(double seconds) {
        long startNs = System.nanoTime();
        return () -> System.nanoTime() - startNs < seconds * 1e9;
    }

    /** On the clock of {@link System#nanoTime}. */
    static long dueNs(byte[] value) {
        return ByteBuffer.wrap(value).getLong();
    }

    @Override
    public void close() {
        producer.close();
    }
}
