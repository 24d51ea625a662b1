package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.MOMENT;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.numbers;
import static io.millrace.system.client.ClientFixture.takeValues;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.Consumer;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** KIP-392, on a partition that is led in the rack "west" and followed in "east". */
class RackLocalReadTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            1, Map.of("broker.rack", "west", "replica.selector.class", BrokerSettings.RACK_AWARE_SELECTOR));

    private static int follower;

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    private TopicPartition partition;
    private long servedBefore;

    @BeforeAll
    static void addFollower() {
        follower = CLUSTER.addNode("broker", Map.of("broker.rack", "east"));
    }

    @BeforeEach
    void write() {
        partition = new TopicPartition(clients.topic(topic -> topic.replicas(List.of(List.of(1, follower)))), 0);
        clients.write(partition, numbers(0, 10));
        servedBefore = CLUSTER.broker(follower).stats().followerFetchedBytes();
    }

    @ParameterizedTest
    @CsvSource({"east, true", "west, false", "north, false", "'', false"})
    void kafkasConsumerReadsInItsRack(String rack, boolean isAtFollower) {
        try (KafkaConsumer<String, String> consumer = kafkaConsumer(rack)) {
            assertThat(take(consumer, 10)).isEqualTo(numbers(0, 10));
            clients.write(partition, numbers(10, 20));
            assertThat(take(consumer, 10)).isEqualTo(numbers(10, 20));
        }
        assertThat(followerHasServed()).isEqualTo(isAtFollower);
    }

    @ParameterizedTest
    @CsvSource({"east, true", "west, false", "'', false"})
    void ourConsumerReadsInItsRack(String rack, boolean isAtFollower) {
        Consumer<String, String> consumer = clients.reader(partition, builder -> builder.property("client.rack", rack));
        assertThat(takeValues(consumer, 10)).isEqualTo(numbers(0, 10));
        clients.write(partition, numbers(10, 20));
        assertThat(takeValues(consumer, 10)).isEqualTo(numbers(10, 20));
        assertThat(followerHasServed()).isEqualTo(isAtFollower);
    }

    @Test
    void aStubReadsFromTheFollowerThatItCallsAndHearsOfABadOffsetFromTheLeader() {
        ManagedChannel channel = Grpc.newChannelBuilder(
                        CLUSTER.address(follower).toString(), InsecureChannelCredentials.create())
                .build();
        try {
            var records = RecordServiceGrpc.newBlockingStub(channel);
            var request = FetchRequest.newBuilder()
                    .setTopic(partition.topic())
                    .setRack("east")
                    .setMaxWaitMs(30_000);
            assertThat(records.fetch(request.build()).getRecordsList()).isNotEmpty();
            assertThat(followerHasServed()).isTrue();
            org.assertj.core.api.Assertions.assertThatThrownBy(
                            () -> records.fetch(request.setOffset(11).build()))
                    .hasMessageContaining("OUT_OF_RANGE");
        } finally {
            channel.shutdownNow();
        }
    }

    @Test
    void consumersThatSeekBeyondTheLogAreResetByTheLeader() {
        Consumer<String, String> ours = clients.reader(partition, builder -> builder.property("client.rack", "east"));
        try (KafkaConsumer<String, String> kafkas = kafkaConsumer("east")) {
            take(kafkas, 10);
            takeValues(ours, 10);
            kafkas.seek(kafkas.assignment().iterator().next(), 500);
            ours.seek(partition, 500);
            assertThat(take(kafkas, 10)).isEqualTo(numbers(0, 10));
            assertThat(takeValues(ours, 10)).isEqualTo(numbers(0, 10));
        }
    }

    @Test
    void consumersGoBackToTheLeaderWhenTheirFollowerStops() {
        Consumer<String, String> ours = clients.reader(partition, builder -> builder.property("client.rack", "east"));
        try (KafkaConsumer<String, String> kafkas = kafkaConsumer("east")) {
            take(kafkas, 10);
            takeValues(ours, 10);
            CLUSTER.stop(follower);
            clients.write(partition, numbers(10, 20));
            assertThat(take(kafkas, 10)).isEqualTo(numbers(10, 20));
            assertThat(takeValues(ours, 10)).isEqualTo(numbers(10, 20));
        } finally {
            CLUSTER.start();
        }
    }

    private boolean followerHasServed() {
        return CLUSTER.broker(follower).stats().followerFetchedBytes() > servedBefore;
    }

    private KafkaConsumer<String, String> kafkaConsumer(String rack) {
        var consumer = new KafkaConsumer<>(
                Map.<String, Object>of(
                        "bootstrap.servers",
                        CLUSTER.bootstrapServers(),
                        "client.rack",
                        rack,
                        "auto.offset.reset",
                        "earliest",
                        "fetch.max.wait.ms",
                        50),
                new StringDeserializer(),
                new StringDeserializer());
        consumer.assign(List.of(new org.apache.kafka.common.TopicPartition(partition.topic(), 0)));
        return consumer;
    }

    private static List<String> take(KafkaConsumer<String, String> consumer, int count) {
        var values = new ArrayList<String>();
        awaitInThisThread(() -> {
            consumer.poll(MOMENT).forEach(record -> values.add(record.value()));
            return values.size() >= count;
        });
        return values;
    }
}
