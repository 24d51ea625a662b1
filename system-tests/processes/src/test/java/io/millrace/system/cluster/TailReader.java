package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * A stock consumer that follows a {@link SteadyWriter}, and expects each offset in order, with the number that belongs
 * there.
 */
final class TailReader implements AutoCloseable {
    private final AtomicLongArray read;
    private final CompletableFuture<Void> running;
    private volatile boolean isClosed;

    TailReader(StockClients clients, String topic, int partitions) {
        read = new AtomicLongArray(partitions);
        running = CompletableFuture.runAsync(() -> run(clients, topic), task -> new Thread(task).start());
    }

    /** Waits for exactly these counts. A higher one would mean that a record was served and then lost. */
    void awaitExactly(List<Integer> counts) {
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            running.getNow(null);
            assertThat(IntStream.range(0, read.length()).mapToObj(index -> (int) read.get(index)))
                    .isEqualTo(counts);
        });
    }

    @Override
    public void close() {
        isClosed = true;
        running.exceptionally(failure -> null).join();
    }

    private void run(StockClients clients, String topic) {
        // Without a reset policy, a truncated log is an error.
        var settings = clients.with(Map.of("auto.offset.reset", "none", "request.timeout.ms", 3000));
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            var partitions = IntStream.range(0, read.length())
                    .mapToObj(index -> new TopicPartition(topic, index))
                    .toList();
            consumer.assign(partitions);
            partitions.forEach(partition -> consumer.seek(partition, 0));
            while (!isClosed) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> {
                    assertThat(record.offset()).isEqualTo(read.getAndIncrement(record.partition()));
                    assertThat(record.value())
                            .isEqualTo(Long.toString(record.offset() * read.length() + record.partition()));
                });
            }
        }
    }
}
