package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SlowRequestTest {
    @Test
    void aWriteThatWaitsForAFrozenFollowerSaysSo(@TempDir Path directory) throws Exception {
        try (var cluster = new ProcessCluster(directory, Map.of("slow.request.threshold.ms", "500"))) {
            cluster.start();
            Map<String, Object> config =
                    Map.of("bootstrap.servers", cluster.layout.bootstrapServers(), "client.id", "billing");
            try (var clients = new StockClients(cluster.layout.bootstrapServers());
                    Admin admin = Admin.create(config);
                    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
                clients.awaitBrokers(3);
                admin.createTopics(List.of(new NewTopic("t", Map.of(0, List.of(1, 2, 3)))))
                        .all()
                        .get();
                producer.send(new ProducerRecord<>("t", "in sync")).get();

                cluster.freeze(3);
                producer.send(new ProducerRecord<>("t", "held until broker 3 is fenced"))
                        .get();
                cluster.thaw(3);

                await().atMost(Duration.ofMinutes(1))
                        .untilAsserted(() -> assertThat(cluster.output(1).lines())
                                .anyMatch(line -> line.contains("\"client_id\":\"billing\",\"api\":\"Produce\"")
                                        && line.contains("\"waited_for\":\"replication\"")));
            }
        }
    }
}
