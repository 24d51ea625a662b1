package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.merge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.testkit.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's clients and ours, with the same properties. */
final class BothClients {
    private BothClients() {}

    /** Each producer writes a record to all three replicas of a new topic, and Kafka's consumer reads both. */
    static void exchangeRecords(LocalCluster cluster, Map<String, String> login, String topic) throws Exception {
        Map<String, String> properties = merge(login, Map.of("bootstrap.servers", cluster.bootstrapServers()));
        try (var admin = Admin.builder().properties(properties).build();
                var ours = Producer.builder(Serde.strings(), Serde.strings())
                        .properties(properties)
                        .build();
                var kafkas = new KafkaProducer<>(
                        new HashMap<>(properties), new StringSerializer(), new StringSerializer())) {
            admin.topics()
                    .create(NewTopic.named(topic).replicationFactor(3).config("min.insync.replicas", "3"))
                    .join();
            ours.send(ProducerRecord.of(topic, "ours")).get();
            kafkas.send(new org.apache.kafka.clients.producer.ProducerRecord<>(topic, "kafkas"))
                    .get();
        }
        try (var consumer = new KafkaConsumer<>(
                new HashMap<>(merge(properties, Map.of("auto.offset.reset", "earliest"))),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(new org.apache.kafka.common.TopicPartition(topic, 0)));
            var values = new ArrayList<String>();
            await().pollInSameThread().atMost(SecuredCluster.TIMEOUT).until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
                return values.size() >= 2;
            });
            assertThat(values).containsExactly("ours", "kafkas");
        }
    }

    /** Lists topics with our client. */
    static void callWithOurs(LocalCluster cluster, Map<String, String> login) {
        try (var admin = Admin.builder()
                .properties(merge(login, Map.of("bootstrap.servers", cluster.bootstrapServers())))
                .build()) {
            admin.topics().list().join();
        }
    }
}
