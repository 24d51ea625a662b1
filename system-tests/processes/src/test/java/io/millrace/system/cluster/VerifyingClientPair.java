package io.millrace.system.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Millrace's producer writes rising numbers to each partition, and Millrace's consumer reads and commits them. Both
 * check every number.
 */
final class VerifyingClientPair implements AutoCloseable {
    private static final int MAX_UNREAD = 300;

    /** No request times out, so a client leaves a frozen leader only if a metadata update tells it to. */
    private static final Map<String, Object> NO_TIMEOUTS = Map.of("request.timeout.ms", 600_000);

    private final String topic;
    private final Producer<String, String> producer;
    private final Consumer<String, String> consumer;
    private final long[] sent;
    private final AtomicLongArray read;
    private final Queue<String> failures = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Void> running;
    private volatile boolean isStopping;
    private volatile boolean isAbandoned;

    VerifyingClientPair(String bootstrapServers, String topic, int partitions) {
        this.topic = topic;
        sent = new long[partitions];
        read = new AtomicLongArray(partitions);
        producer = Producer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(bootstrapServers)
                .properties(NO_TIMEOUTS)
                .batchSize(200)
                .build();
        consumer = Consumer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(bootstrapServers)
                .properties(NO_TIMEOUTS)
                .groupId(topic)
                .autoCommit(false)
                .offsetReset(OffsetReset.EARLIEST)
                .build();
        consumer.subscribe(List.of(topic));
        running = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
    }

    /** Waits until more has been read from every partition than could have been in flight. */
    void awaitProgress() {
        List<Long> before = readCounts();
        await().atMost(StockClients.TIMEOUT).until(() -> {
            running.getNow(null);
            assertThat(failures).isEmpty();
            return IntStream.range(0, sent.length)
                    .allMatch(index -> read.get(index) > before.get(index) + 2 * MAX_UNREAD);
        });
    }

    /** Stops once all is acknowledged and read, and returns how much that is in each partition. */
    List<Long> finish() {
        isStopping = true;
        assertThat(running).succeedsWithin(StockClients.TIMEOUT);
        producer.flush();
        assertThat(failures).isEmpty();
        return readCounts();
    }

    @Override
    public void close() {
        isAbandoned = true;
        running.exceptionally(failure -> null).join();
        producer.close(Duration.ZERO);
        consumer.close(Duration.ZERO);
    }

    private List<Long> readCounts() {
        return IntStream.range(0, sent.length).mapToObj(read::get).toList();
    }

    private void run() {
        while (!isAbandoned && !(isStopping && IntStream.range(0, sent.length).allMatch(i -> read.get(i) == sent[i]))) {
            for (int partition = 0; partition < sent.length; partition++) {
                while (!isStopping && sent[partition] - read.get(partition) < MAX_UNREAD) {
                    send(partition, sent[partition]++);
                }
            }
            var records = consumer.poll(Duration.ofMillis(20));
            records.forEach(record ->
                    assertThat(record.value()).isEqualTo(Long.toString(read.getAndIncrement(record.partition()))));
            if (!records.isEmpty()) {
                consumer.commitSync();
                // Keeps the logs short, while a failure is still likely to find batches in flight.
                LockSupport.parkNanos(MILLISECONDS.toNanos(5));
            }
        }
    }

    private void send(int partition, long number) {
        producer.send(
                ProducerRecord.<String, String>of(topic, Long.toString(number)).withPartition(partition),
                (written, failure) -> {
                    if (written == null || written.offset() != number) {
                        failures.add("Number " + number + " came to " + (written == null ? failure : written));
                    }
                });
    }
}
