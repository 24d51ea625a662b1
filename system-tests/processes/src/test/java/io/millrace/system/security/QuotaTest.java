package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.newName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.common.Uuids;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.QuotaSubject;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.quota.ClientQuotaFilterComponent;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** With two windows of a second, 150 kB under a quota of 100 kB a second cost half a second. Only least times are expected. */
@Tag("slow")
class QuotaTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER =
            new SecuredCluster(1, Map.of("allow.everyone.if.no.acl.found", "true", "quota.window.num", "2"));

    private static final long RATE = 100_000;
    private static final byte[] VALUE = new byte[150_000];

    private final String clientId = "klient " + newName() + " ü";
    private final String topic = CLUSTER.newTopic();

    @Test
    void kafkasAdminSetsFindsAndRemovesQuotas() throws Exception {
        var own = new ClientQuotaEntity(Map.of("user", "carol", "client-id", clientId));
        var carols = ClientQuotaFilter.contains(List.of(ClientQuotaFilterComponent.ofEntity("user", "carol")));
        try (var admin = Admin.create(CLUSTER.properties("admin"))) {
            admin.alterClientQuotas(List.of(alteration(own, "producer_byte_rate", 1024.0)))
                    .all()
                    .get();
            assertThat(admin.describeClientQuotas(carols).entities().get())
                    .isEqualTo(Map.of(own, Map.of("producer_byte_rate", 1024.0)));
            assertThat(admin.describeClientQuotas(ClientQuotaFilter.containsOnly(carols.components()))
                            .entities()
                            .get())
                    .isEmpty();
            assertThatThrownBy(() -> admin.alterClientQuotas(List.of(alteration(own, "connection_creation_rate", 1.0)))
                            .all()
                            .get())
                    .hasCauseInstanceOf(InvalidRequestException.class);

            admin.alterClientQuotas(List.of(alteration(own, "producer_byte_rate", null)))
                    .all()
                    .get();
            assertThat(admin.describeClientQuotas(carols).entities().get()).isEmpty();
        }
    }

    @Test
    void kafkasAdminSetsAndFindsTheQuotaOfAnAddress() throws Exception {
        var address = new ClientQuotaEntity(Map.of("ip", "2001:db8::1"));
        var mixed = new ClientQuotaEntity(Map.of("ip", "2001:db8::1", "user", "carol"));
        var ips = ClientQuotaFilter.contains(List.of(ClientQuotaFilterComponent.ofEntityType("ip")));
        try (var admin = Admin.create(CLUSTER.properties("admin"))) {
            admin.alterClientQuotas(List.of(alteration(address, "connection_creation_rate", 5.0)))
                    .all()
                    .get();

            assertThat(admin.describeClientQuotas(ips).entities().get())
                    .isEqualTo(Map.of(address, Map.of("connection_creation_rate", 5.0)));
            for (var bad : List.of(
                    alteration(address, "connection_creation_rate", 0.5),
                    alteration(address, "producer_byte_rate", 5.0),
                    alteration(mixed, "connection_creation_rate", 5.0))) {
                assertThatThrownBy(() ->
                                admin.alterClientQuotas(List.of(bad)).all().get())
                        .hasCauseInstanceOf(InvalidRequestException.class);
            }
        }
    }

    @Test
    void aKafkaWriterIsToldItsThrottleAndHeldToIt() throws IOException {
        limit("producer_byte_rate");
        try (RawKafkaConnection wire = CLUSTER.wire("alice")) {
            assertThat(write(wire)).as("another client id").isZero();
            wire.setClientId(clientId);
            long startNs = System.nanoTime();
            assertThat(write(wire)).isBetween(500, 510);
            write(wire);
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(490));
        }
    }

    @Test
    void aKafkaReaderOverItsQuotaGetsNoRecordsButAThrottle() throws IOException {
        limit("consumer_byte_rate");
        try (RawKafkaConnection first = CLUSTER.wire("alice");
                RawKafkaConnection second = CLUSTER.wire("bob")) {
            write(first);
            first.setClientId(clientId);
            second.setClientId(clientId);
            var request = (FetchRequestData) new KafkaSamples(topic, Uuids.ZERO).request(ApiKeys.FETCH, 11);

            FetchResponseData served = first.call(request, 11, FetchResponseData.class);
            assertThat(served.responses().get(0).partitions().get(0).records().sizeInBytes())
                    .isGreaterThan(VALUE.length);
            assertThat(served.throttleTimeMs()).isBetween(500, 510);

            await().pollDelay(Duration.ZERO).untilAsserted(() -> {
                FetchResponseData withheld = second.call(request, 11, FetchResponseData.class);
                assertThat(withheld.responses()).isEmpty();
                assertThat(withheld.throttleTimeMs()).isPositive();
                assertThat(withheld.sessionId()).isZero();
            });
        }
    }

    @Test
    void grpcCallersAreThrottled() {
        limit("producer_byte_rate");
        limit("consumer_byte_rate");
        var stub = RecordServiceGrpc.newBlockingStub(CLUSTER.channel(
                1,
                Map.of(
                        "authorization",
                        SecuredCluster.basic("alice", "alice-secret"),
                        "millrace-client-id",
                        clientId.replace("ü", "%C3%BC"))));
        var write = ProduceRequest.newBuilder()
                .setTopic(topic)
                .addRecords(NewRecord.newBuilder().setValue(ByteString.copyFrom(VALUE)))
                .build();
        var read = FetchRequest.newBuilder().setTopic(topic).build();

        assertThat(timeOfTwo(() -> stub.produce(write))).isGreaterThan(Duration.ofMillis(490));
        assertThat(stub.fetch(read).getThrottleTimeMs()).isBetween(500, 510);
    }

    @Test
    void theJavaClientsStreamsAreThrottled() {
        limit("producer_byte_rate");
        limit("consumer_byte_rate");
        Map<String, Object> properties = CLUSTER.properties("alice");
        properties.put("client.id", clientId);
        try (var producer = Producer.builder(Serde.bytes(), Serde.bytes())
                        .properties(properties)
                        .build();
                var consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                        .properties(properties)
                        .build()) {
            consumer.partitionsOf(topic);
            assertThat(timeOfTwo(() -> {
                        producer.send(ProducerRecord.of(topic, VALUE));
                        producer.flush();
                    }))
                    .isGreaterThan(Duration.ofMillis(490));

            consumer.assign(consumer.partitionsOf(topic));
            consumer.seekToBeginning(List.of());
            assertThat(timeOfTwo(() ->
                            assertThat(consumer.poll(SecuredCluster.TIMEOUT)).hasSize(1)))
                    .isGreaterThan(Duration.ofMillis(490));
        }
    }

    private static Duration timeOfTwo(Runnable step) {
        long startNs = System.nanoTime();
        step.run();
        step.run();
        return Duration.ofNanos(System.nanoTime() - startNs);
    }

    private void limit(String key) {
        CLUSTER.admin
                .security()
                .alterQuota(QuotaSubject.newBuilder().setClientId(clientId).build(), Map.of(key, RATE), List.of())
                .join();
    }

    private int write(RawKafkaConnection wire) throws IOException {
        var request = ((ProduceRequestData) new KafkaSamples(topic, Uuids.ZERO).request(ApiKeys.PRODUCE, 9))
                .setTransactionalId(null);
        request.topicData()
                .iterator()
                .next()
                .partitionData()
                .get(0)
                .setRecords(MemoryRecords.withRecords(
                        org.apache.kafka.common.compress.Compression.NONE, new SimpleRecord(VALUE)));
        ProduceResponseData response = wire.call(request, 9, ProduceResponseData.class);
        assertThat(KafkaSamples.errorsIn(response, 9)).isEmpty();
        return response.throttleTimeMs();
    }

    private static ClientQuotaAlteration alteration(ClientQuotaEntity entity, String key, Double value) {
        return new ClientQuotaAlteration(entity, List.of(new ClientQuotaAlteration.Op(key, value)));
    }
}
