package io.millrace.system.cluster;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A stock consumer on a thread of its own, which commits whatever it has polled. */
public final class StockGroupMember implements AutoCloseable, ConsumerRebalanceListener {
    final Set<Integer> owned = ConcurrentHashMap.newKeySet();
    final List<Integer> revoked = new CopyOnWriteArrayList<>();
    public final List<String> values = new CopyOnWriteArrayList<>();

    private final CompletableFuture<Void> running;
    private volatile boolean stopping;

    public StockGroupMember(Map<String, Object> settings, String topic) {
        running = CompletableFuture.runAsync(() -> consume(settings, topic), task -> new Thread(task).start());
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        partitions.forEach(each -> owned.add(each.partition()));
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        for (TopicPartition each : partitions) {
            revoked.add(each.partition());
            owned.remove(each.partition());
        }
    }

    /** Leaves the group, and throws whatever the consumer threw. */
    @Override
    public void close() {
        stopping = true;
        running.join();
    }

    private void consume(Map<String, Object> settings, String topic) {
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic), this);
            while (!stopping) {
                var records = consumer.poll(Duration.ofMillis(50));
                if (!records.isEmpty()) {
                    consumer.commitSync();
                    records.forEach(record -> values.add(record.value()));
                }
            }
        }
    }
}
