package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.system.cluster.StockClients;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class TopTest extends ScriptFixture {
    @Test
    void itShowsWhoIsBusyWhileABrokerIsDown() throws Exception {
        ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER, BROKER, BROKER);
                var clients = new StockClients(cluster.nodes.address(1).toString());
                var producer = new KafkaProducer<>(
                        clients.with(Map.of("client.id", "loud\u001b[2J")),
                        new StringSerializer(),
                        new StringSerializer())) {
            cluster.place("quiet", 1);
            cluster.place("busy", 2);
            cluster.stop(3);
            producer.send(new ProducerRecord<>("busy", "first")).get();
            var writing = writer.scheduleWithFixedDelay(
                    () -> producer.send(new ProducerRecord<>("busy", "x".repeat(1000))), 0, 10, TimeUnit.MILLISECONDS);

            String text =
                    cluster.millrace("top --interval 1 --iterations 2").exits(0).out();
            String json = cluster.millrace("top --interval 1 -n 1 --limit 3 --json")
                    .exits(0)
                    .out();
            writing.cancel(false);

            assertThat(text.lines())
                    .filteredOn(line -> line.endsWith("on 2 of 3 brokers"))
                    .hasSize(2);
            assertThat(text)
                    .contains("3  Down", "  busy\n", "User:ANONYMOUS  loud\\u001b[2J")
                    .doesNotContain("quiet", "\u001b");
            assertThat(json).hasLineCount(1);
            JsonObject report = JsonParser.parseString(json).getAsJsonObject();
            JsonObject topic = report.getAsJsonArray("topics").get(0).getAsJsonObject();
            assertThat(topic.get("topic").getAsString()).isEqualTo("busy");
            assertThat(topic.getAsJsonObject("per_second").get("produced_bytes").getAsDouble())
                    .isPositive();
            assertThat(report.getAsJsonArray("brokers"))
                    .extracting(broker -> broker.getAsJsonObject().get("state").getAsString())
                    .containsExactly("up", "up", "down");
            assertThat(report.getAsJsonArray("shards")).hasSize(3);
        } finally {
            writer.shutdownNow();
        }
    }

    @Test
    void badFlagsAreNamed() throws Exception {
        for (String flag : List.of("--interval", "--iterations", "--limit")) {
            assertThat(scripts.start("millrace", "top --bootstrap-server localhost:1", flag, 0)
                            .exits(1)
                            .err())
                    .startsWith(flag + " must be");
        }
    }
}
