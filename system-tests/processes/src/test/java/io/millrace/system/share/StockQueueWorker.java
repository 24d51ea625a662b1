package io.millrace.system.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Kafka's share consumer, which acknowledges each record as the test decides. */
public final class StockQueueWorker implements AutoCloseable {
    private final KafkaShareConsumer<String, String> consumer;

    public StockQueueWorker(StockClients clients, String group, String topic) {
        consumer = new KafkaShareConsumer<>(
                clients.with(
                        Map.of("group.id", group, "client.id", "worker", "share.acknowledgement.mode", "explicit")),
                new StringDeserializer(),
                new StringDeserializer());
        consumer.subscribe(List.of(topic));
    }

    /** Sets the group's configs, which are written key=value, and has it start at the earliest offset. */
    public static void configure(StockClients clients, String group, String... configs) throws Exception {
        new Queues(clients).configure(group, ObjectArrays.concat("share.auto.offset.reset=earliest", configs));
    }

    /**
     * Polls until at least so many deliveries have come, and returns them.
     *
     * @param verdict gives null to keep holding a record, after which Kafka's consumer polls no more
     */
    public List<ConsumerRecord<String, String>> take(
            int count, Function<ConsumerRecord<String, String>, AcknowledgeType> verdict) {
        var taken = new ArrayList<ConsumerRecord<String, String>>();
        await().atMost(StockClients.TIMEOUT)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .until(() -> {
                    for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
                        taken.add(record);
                        AcknowledgeType type = verdict.apply(record);
                        if (type != null) {
                            consumer.acknowledge(record, type);
                        }
                    }
                    assertThat(consumer.commitSync().values()).allMatch(Optional::isEmpty);
                    return taken.size() >= count;
                });
        return taken;
    }

    @Override
    public void close() {
        consumer.close();
    }
}
