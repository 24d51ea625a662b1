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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A stock producer that writes numbers to every partition in turn, and notes what is acknowledged where. */
public final class SteadyWriter implements AutoCloseable {
    private static final int MAX_UNANSWERED = 200;

    private final KafkaProducer<String, String> producer;
    private final List<Map<Long, String>> acknowledged;
    private final Queue<Exception> failures = new ConcurrentLinkedQueue<>();
    private final AtomicLong longestWaitNs = new AtomicLong();
    private final int maxUnanswered;
    private final Duration interval;
    private final String prefix;
    private final Semaphore window;
    private final Thread thread;
    private volatile boolean stopping;

    /** Writes as fast as it can. */
    SteadyWriter(StockClients clients, String topic, int partitions) {
        this(clients, topic, partitions, MAX_UNANSWERED, Duration.ZERO);
    }

    public SteadyWriter(StockClients clients, String topic, int partitions, int maxUnanswered, Duration interval) {
        this(clients, topic, partitions, maxUnanswered, interval, "");
    }

    /** Each value begins with the prefix, which tells apart the writers of one topic. */
    public SteadyWriter(
            StockClients clients, String topic, int partitions, int maxUnanswered, Duration interval, String prefix) {
        this.prefix = prefix;
        this.interval = interval;
        this.maxUnanswered = maxUnanswered;
        window = new Semaphore(maxUnanswered);
        producer = clients.producer();
        acknowledged = Stream.<Map<Long, String>>generate(ConcurrentHashMap::new)
                .limit(partitions)
                .toList();
        thread = new Thread(() -> write(topic));
        thread.start();
    }

    /** Waits until every partition has acknowledged more than could have been in flight. */
    public void awaitProgress() {
        List<Integer> before = acknowledged.stream().map(Map::size).toList();
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            assertThat(failures).isEmpty();
            for (int partition = 0; partition < before.size(); partition++) {
                assertThat(acknowledged.get(partition).size()).isGreaterThan(before.get(partition) + 2 * maxUnanswered);
            }
        });
    }

    /** The longest time from send to acknowledgement, among the writes acknowledged since the last call. */
    public Duration takeLongestWait() {
        return Duration.ofNanos(longestWaitNs.getAndSet(0));
    }

    /** Stops, and expects each partition to hold its records in order, once, and at the acknowledged offsets. */
    public void finishAndVerify(StockClients clients, String topic) throws InterruptedException {
        finish();
        for (int partition = 0; partition < acknowledged.size(); partition++) {
            List<String> log = clients.read(topic, partition);
            assertThat(log.size()).isEqualTo(acknowledged.get(partition).size());
            for (int offset = 0; offset < log.size(); offset++) {
                String sentInTurn = prefix + (offset * acknowledged.size() + partition);
                assertThat(log.get(offset))
                        .isEqualTo(acknowledged.get(partition).get((long) offset))
                        .isEqualTo(sentInTurn);
            }
        }
    }

    /** Stops, and returns each partition's acknowledged values by offset. Every write must have succeeded. */
    public List<Map<Long, String>> finish() throws InterruptedException {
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
            String value = prefix + number;
            LockSupport.parkNanos(interval.toNanos());
            window.acquireUninterruptibly();
            long sentNs = System.nanoTime();
            producer.send(new ProducerRecord<>(topic, partition, null, value), (metadata, failure) -> {
                longestWaitNs.accumulateAndGet(System.nanoTime() - sentNs, Math::max);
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
