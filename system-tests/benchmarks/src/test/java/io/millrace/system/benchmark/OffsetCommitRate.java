package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Consumers, each in a group of its own, commit one offset at a time and wait for the answer. */
final class OffsetCommitRate implements BenchmarkWorkload {
    private static final TopicPartition PARTITION = new TopicPartition("committed", 0);

    @Override
    public String name() {
        return "offset-commits";
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        cluster.createTopic(PARTITION.topic(), 1);
        List<Committer> committers = IntStream.range(0, Collections.max(options.clients))
                .mapToObj(index -> new Committer(cluster, "committer-" + index))
                .toList();
        try {
            List<Figure> figures = ClosedLoop.measure("Offset commits", committers, cluster, options);
            committers.forEach(Committer::verify);
            return figures;
        } finally {
            committers.forEach(Committer::close);
        }
    }

    /** Synchronized, as a consumer must not be closed while a thread that was given up is still inside it. */
    private static final class Committer implements Runnable {
        private final KafkaConsumer<byte[], byte[]> consumer;
        private long offset;

        Committer(BenchmarkCluster cluster, String group) {
            consumer = new KafkaConsumer<>(
                    cluster.clientSettings(Map.of("group.id", group, "enable.auto.commit", false)),
                    new ByteArrayDeserializer(),
                    new ByteArrayDeserializer());
            consumer.assign(List.of(PARTITION));
        }

        @Override
        public synchronized void run() {
            consumer.commitSync(Map.of(PARTITION, new OffsetAndMetadata(++offset)));
        }

        synchronized void verify() {
            assertThat(consumer.committed(Set.of(PARTITION)).get(PARTITION).offset())
                    .isEqualTo(offset);
        }

        synchronized void close() {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
