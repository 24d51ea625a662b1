package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ManyRemoteSegmentsTest {
    private static final int PARTITIONS = 200;
    private static final int SEGMENTS_EACH = 500;

    /** With many more segments on disk, a node of this heap would make them larger. */
    private static final int ROUNDS_ON_DISK = 100;

    /** Two of them exceed a segment. */
    private static final String VALUE = "x".repeat(600);

    @Test
    void aHundredThousandFitASmallHeap(@TempDir Path directory) throws Exception {
        Path store = directory.resolve("store");
        var settings = Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", "file://" + store,
                "log.retention.check.interval.ms", "1000");
        try (var cluster = ProcessCluster.withHeap(directory, "256m", settings);
                var clients = new StockClients(cluster.layout.bootstrapServers())) {
            clients.createTopic(
                    "t",
                    Map.of("remote.storage.enable", "true", "segment.bytes", "1024", "local.retention.ms", "1"),
                    Collections.nCopies(PARTITIONS, List.of(1)));
            try (var producer = new KafkaProducer<>(
                    clients.with(Map.of("batch.size", 0)), new StringSerializer(), new StringSerializer())) {
                for (int round = 1; round <= SEGMENTS_EACH; round++) {
                    IntStream.range(0, PARTITIONS)
                            .forEach(partition -> producer.send(new ProducerRecord<>("t", partition, null, VALUE)));
                    producer.flush();
                    if (round % ROUNDS_ON_DISK == 0) {
                        awaitOnlyInStore(clients, round);
                    }
                }
            }
            try (var files = Files.walk(store)) {
                assertThat(files.filter(Files::isRegularFile).count()).isGreaterThan(PARTITIONS * SEGMENTS_EACH);
            }

            assertThat(cluster.stop(1)).isZero();
            cluster.start(1);

            assertThat(clients.read("t", 7)).hasSize(SEGMENTS_EACH).containsOnly(VALUE);
            assertThat(cluster.crashed()).isEmpty();
        }
    }

    private static void awaitOnlyInStore(StockClients clients, long endOffset) {
        for (int index = 0; index < PARTITIONS; index++) {
            var partition = new TopicPartition("t", index);
            await().atMost(Duration.ofMinutes(5))
                    .pollDelay(Duration.ZERO)
                    .until(() -> clients.offset(partition, OffsetSpec.earliestLocal()) == endOffset);
        }
    }
}
