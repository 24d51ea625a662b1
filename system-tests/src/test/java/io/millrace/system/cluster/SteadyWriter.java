package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A stock producer that writes numbers to every partition without pause, and notes what is acknowledged where. */
final class SteadyWriter implements AutoCloseable {
    private static final int MAX_UNANSWERED = 200;

    private final KafkaProducer<String, String> producer;
    private final List<Map<Long, String>> acknowledged;
    private final Queue<Exception> failures = new ConcurrentLinkedQueue<>();
    private final Semaphore window = new Semaphore(MAX_UNANSWERED);
    private final Thread thread;
    private volatile boolean stopping;

    SteadyWriter(Clients clients, String topic, int partitions) {
        producer = clients.producer();
        acknowledged = Stream.<Map<Long, String>>generate(ConcurrentHashMap::new)
                .limit(partitions)
                .toList();
        thread = new Thread(() -> write(topic));
        thread.start();
    }

    /** Waits until every partition has acknowledged more than could have been in flight. */
    void awaitProgress() {
        List<Integer> before = acknowledged.stream().map(Map::size).toList();
        await().atMost(Clients.PATIENCE).untilAsserted(() -> {
            assertThat(failures).isEmpty();
            for (int partition = 0; partition < before.size(); partition++) {
                assertThat(acknowledged.get(partition).size())
                        .isGreaterThan(before.get(partition) + 2 * MAX_UNANSWERED);
            }
        });
    }

    /** Stops, and returns each partition's acknowledged values by offset. Every write must have succeeded. */
    List<Map<Long, String>> finish() throws InterruptedException {
        stopping = true;
        thread.join();
        producer.flush();
        assertThat(failures).isEmpty();
        return acknowledged;
    }

    @Override
    public void close() {
        stopping = true;
        producer.close(Duration.ZERO);
    }

    private void write(String topic) {
        for (int number = 0; !stopping; number++) {
            int partition = number % acknowledged.size();
            String value = Integer.toString(number);
            window.acquireUninterruptibly();
            producer.send(new ProducerRecord<>(topic, partition, null, value), (metadata, failure) -> {
                if (failure != null) {
                    failures.add(failure);
                } else if (acknowledged.get(partition).put(metadata.offset(), value) != null) {
                    failures.add(new IllegalStateException("Two records were acknowledged at " + metadata));
                }
                window.release();
            });
        }
    }
}
