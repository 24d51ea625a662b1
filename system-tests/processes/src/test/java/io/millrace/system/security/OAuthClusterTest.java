package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.merge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.security.SaslMechanism;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three nodes that use OAUTHBEARER for everything, with tokens that expire within seconds. */
@Tag("slow")
class OAuthClusterTest {

    @Test
    void nodesAndClientsKeepTheirConnectionsPastTheExpiryOfTheirTokens() throws Exception {
        try (var provider = new IdentityProvider()) {
            provider.tokenLife = Duration.ofSeconds(6);
            Map<String, String> settings = merge(
                    provider.validation(),
                    Map.of(
                            "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                            "inter.broker.listener.name", "PLAINTEXT",
                            "sasl.enabled.mechanisms", "OAUTHBEARER",
                            "sasl.mechanism.inter.broker.protocol", "OAUTHBEARER",
                            "sasl.mechanism.controller.protocol", "OAUTHBEARER",
                            "sasl.oauthbearer.token.endpoint.url", provider.url("/token"),
                            "sasl.oauthbearer.client.credentials.client.id", "node",
                            "sasl.oauthbearer.client.credentials.client.secret", "node-secret",
                            "sasl.login.refresh.window.factor", "0.3"));
            try (var cluster = TestCluster.of(3, settings).start();
                    var kafkas = new KafkaProducer<>(
                            new HashMap<>(merge(
                                    provider.login("carol", "carol-secret"),
                                    Map.of("bootstrap.servers", cluster.bootstrapServers()))),
                            new StringSerializer(),
                            new StringSerializer());
                    var producer = Producer.builder(Serde.strings(), Serde.strings())
                            .properties(merge(
                                    provider.login("bob", "bob-secret"),
                                    Map.of(
                                            "bootstrap.servers",
                                            cluster.bootstrapServers(),
                                            "sasl.login.refresh.window.factor",
                                            "0.3")))
                            .build()) {
                BothClients.exchangeRecords(cluster, provider.login("alice", "alice-secret"), "t");
                producer.send(ProducerRecord.of("t", "before")).get();
                var record = new org.apache.kafka.clients.producer.ProducerRecord<String, String>("t", "kafkas");
                kafkas.send(record).get();
                try (var audit = new AuditLines()) {
                    Instant allHaveExpired =
                            Instant.now().plus(provider.tokenLife).plusSeconds(1);
                    await().atMost(SecuredCluster.TIMEOUT)
                            .pollInterval(Duration.ofMillis(200))
                            .until(() -> {
                                producer.send(ProducerRecord.of("t", "meanwhile"))
                                        .get();
                                return Instant.now().isAfter(allHaveExpired);
                            });
                    assertThat(audit.text()).as("sessions that were ended").doesNotContain("has expired");
                }
                assertThat(provider.issuedTo("bob")).isGreaterThan(2);
                kafkas.send(record).get();
                assertThat(kafkas.metrics()).anySatisfy((name, metric) -> {
                    assertThat(name.name()).isEqualTo("successful-reauthentication-total");
                    assertThat((Double) metric.metricValue()).isPositive();
                });
                assertThat(cluster.layout().brokerIds().stream()
                                .flatMap(id -> cluster.broker(id).security().authenticationCounts().stream()))
                        .anyMatch(counts -> counts.successes().get(SaslMechanism.OAUTHBEARER) > 0);
            }
        }
    }
}
