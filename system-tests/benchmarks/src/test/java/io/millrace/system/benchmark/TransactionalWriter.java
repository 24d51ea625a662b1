package io.millrace.system.benchmark;

import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Futures;
import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/** A stock producer whose transactions write to every partition. It aborts every third, once its records are written. */
final class TransactionalWriter implements AutoCloseable {
    private static final int ABORT_EVERY = 3;
    private static final Duration INTERVAL = Duration.ofMillis(50);

    /** Each partition's values by the offset that they were acknowledged with. */
    record Written(List<Map<Long, String>> committed, List<Map<Long, String>> aborted) {}

    private final KafkaProducer<String, String> producer;
    private final Written written;
    private final AtomicInteger ended = new AtomicInteger();
    private final CompletableFuture<Void> running;
    private volatile boolean stopping;

    /** The topic's name is also the transactional id. */
    TransactionalWriter(StockClients clients, String topic, int partitions, String prefix) {
        producer = new KafkaProducer<>(
                clients.with(Map.of("transactional.id", topic)), new StringSerializer(), new StringSerializer());
        written = new Written(TopicContents.empty(partitions), TopicContents.empty(partitions));
        running = CompletableFuture.runAsync(() -> write(topic, partitions, prefix), task -> new Thread(task).start());
    }

    /** Waits for further commits and aborts, or throws what the producer threw. */
    void awaitProgress() {
        int before = ended.get();
        await().atMost(StockClients.TIMEOUT).until(() -> running.isDone() || ended.get() > before + ABORT_EVERY);
        running.getNow(null);
    }

    /** Ends the transaction that is open, and stops. */
    Written finish() {
        stopping = true;
        running.join();
        return written;
    }

    @Override
    public void close() {
        stopping = true;
        producer.close(Duration.ZERO);
    }

    private void write(String topic, int partitions, String prefix) {
        producer.initTransactions();
        for (int number = 1; !stopping; number = ended.incrementAndGet() + 1) {
            boolean aborts = number % ABORT_EVERY == 0;
            String value = prefix + number;
            producer.beginTransaction();
            var sent = new ArrayList<Future<RecordMetadata>>();
            for (int partition = 0; partition < partitions; partition++) {
                sent.add(producer.send(new ProducerRecord<>(topic, partition, null, value)));
            }
            for (Future<RecordMetadata> each : sent) {
                RecordMetadata record = Futures.getUnchecked(each);
                (aborts ? written.aborted() : written.committed())
                        .get(record.partition())
                        .put(record.offset(), value);
            }
            if (aborts) {
                producer.abortTransaction();
            } else {
                producer.commitTransaction();
            }
            LockSupport.parkNanos(INTERVAL.toNanos());
        }
    }
}
