package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Producers, each with a partition of its own, write one record in a transaction and commit it. */
final class TransactionCommitRate implements BenchmarkWorkload {
    private static final String TOPIC = "transactional";
    private static final int RECORD_BYTES = 100;

    @Override
    public String name() {
        return "transaction-commits";
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int count = Collections.max(options.clients);
        cluster.createTopic(TOPIC, count);
        List<Writer> writers = IntStream.range(0, count)
                .mapToObj(partition -> new Writer(cluster, partition))
                .toList();
        try {
            List<Figure> figures = ClosedLoop.measure("Transaction commits", writers, cluster, options);
            verify(
                    cluster,
                    writers.stream().mapToLong(writer -> writer.committed).toArray());
            return figures;
        } finally {
            writers.forEach(writer -> writer.producer.close(Duration.ZERO));
        }
    }

    /** Each committed record is there once, in order. */
    private static void verify(BenchmarkCluster cluster, long[] committed) {
        long[] read = new long[committed.length];
        var settings =
                cluster.clientSettings(Map.of("isolation.level", "read_committed", "auto.offset.reset", "earliest"));
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(IntStream.range(0, committed.length)
                    .mapToObj(partition -> new TopicPartition(TOPIC, partition))
                    .toList());
            await().atMost(BenchmarkCluster.TIMEOUT)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(100))
                                .forEach(record -> assertThat(
                                                ByteBuffer.wrap(record.value()).getLong())
                                        .isEqualTo(read[record.partition()]++));
                        return Arrays.equals(read, committed);
                    });
        }
    }

    private static final class Writer implements Runnable {
        final KafkaProducer<byte[], byte[]> producer;
        private final int partition;
        long committed;

        Writer(BenchmarkCluster cluster, int partition) {
            this.partition = partition;
            producer = new KafkaProducer<>(
                    cluster.clientSettings(Map.of("transactional.id", "writer-" + partition)),
                    new ByteArraySerializer(),
                    new ByteArraySerializer());
        }

        @Override
        public void run() {
            if (committed == 0) {
                producer.initTransactions();
            }
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(
                    TOPIC,
                    partition,
                    null,
                    ByteBuffer.allocate(RECORD_BYTES).putLong(committed).array()));
            // Otherwise the client's commit can overtake its only record, and either product refuses it.
            producer.flush();
            producer.commitTransaction();
            committed++;
        }
    }
}
