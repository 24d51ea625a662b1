package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.createRequest;
import static io.millrace.system.kafka.KafkaRequests.metadataRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetadataTest extends OneBrokerFixture {
    @Test
    void aTopicIsCreatedOnlyIfTheClientAllowsIt() throws IOException {
        TestTopic wanted = TestTopic.absent();
        assertThat(wire.describe(wanted).errorCode()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        assertThat(names(new MetadataRequestData().setTopics(null), 12)).doesNotContain(wanted.name());

        wire.call(metadataRequest(wanted.name()), 12, MetadataResponseData.class);

        await().untilAsserted(
                        () -> assertThat(wire.describe(wanted).partitions()).hasSize(1));
    }

    @Test
    void anEmptyListMeansAllTopicsOnlyInVersionZero() throws IOException {
        assertThat(names(metadataRequest(), 0)).contains(topic.name());
        assertThat(names(metadataRequest(), 1)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../up", "a/b", "a b", "é"})
    void aBadNameIsRefused(String name) throws IOException {
        var described = wire.call(metadataRequest(name), 12, MetadataResponseData.class);
        var created = wire.call(createRequest(newTopic(1).setName(name)), 7, CreateTopicsResponseData.class);

        assertThat(only(described.topics()).errorCode()).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION.code());
        assertThat(only(created.topics()).errorCode()).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION.code());
        assertThat(names(new MetadataRequestData().setTopics(null), 12)).doesNotContain(name);
    }

    @Test
    void topicsAreFoundById() throws IOException {
        Uuid unknown = Uuid.randomUuid();
        var request = new MetadataRequestData()
                .setTopics(Stream.of(topic.id(), unknown)
                        .map(id -> new MetadataRequestTopic().setName(null).setTopicId(id))
                        .toList());

        assertThat(wire.call(request, 12, MetadataResponseData.class).topics())
                .extracting(
                        MetadataResponseTopic::name,
                        MetadataResponseTopic::topicId,
                        each -> Errors.forCode(each.errorCode()))
                .containsExactly(
                        tuple(topic.name(), topic.id(), Errors.NONE), tuple(null, unknown, Errors.UNKNOWN_TOPIC_ID));
        assertThat(wire.call(request, 10, MetadataResponseData.class).topics())
                .allMatch(each -> each.errorCode() == Errors.INVALID_REQUEST.code());
    }

    @Test
    void eachListenerGivesItsOwnAddressAndPortZeroTheRealOne() throws IOException {
        String controller = "127.0.0.1:" + FreePorts.next();
        var outside = new Address("127.0.0.1", FreePorts.next());
        var settings = Map.of(
                "listeners",
                "PLAINTEXT://127.0.0.1:0,OUTSIDE://" + outside + ",CONTROLLER://" + controller,
                "advertised.listeners",
                "OUTSIDE://broker.example:19092",
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "controller.quorum.voters",
                "1@" + controller);
        try (TestCluster cluster = TestCluster.of(1, settings).start()) {
            Address inside = cluster.broker(1).metadata().image().broker(1).endpoint("PLAINTEXT");

            assertThat(advertisedAt(inside)).isEqualTo(inside);
            assertThat(advertisedAt(outside)).isEqualTo(new Address("broker.example", 19092));
        }
    }

    @Test
    void anUnregisteredBrokerClosesTheConnectionRatherThanReportUnknownTopics() throws IOException {
        try (TestCluster cluster =
                TestCluster.withRoles(List.of("controller", "broker"), Map.of()).start()) {
            cluster.stop(2);
            cluster.stop(1);
            cluster.launch(2);
            await().ignoreException(ConnectException.class).untilAsserted(() -> {
                try (var early = new RawKafkaConnection(cluster.address(2))) {
                    early.send(early.frame(metadataRequest(), 12));
                    assertThat(early.isHungUp()).isTrue();
                }
            });
            cluster.start();
            assertThat(advertisedAt(cluster.address(2))).isEqualTo(cluster.address(2));
            try (var client = new RawKafkaConnection(cluster.address(2))) {
                assertThat(client.call(metadataRequest(), 12, MetadataResponseData.class)
                                .controllerId())
                        .isEqualTo(2);
            }
        }
    }

    @Test
    void partitionsAreDescribedAPageAtATime() throws IOException {
        List<String> names = Stream.of(wire.create(3), wire.create(3))
                .map(TestTopic::name)
                .sorted()
                .toList();
        var request = new DescribeTopicPartitionsRequestData()
                .setTopics(names.stream()
                        .map(name -> new TopicRequest().setName(name))
                        .toList());
        for (int limit = 1; limit <= 7; limit++) {
            var seen = new ArrayList<String>();
            request.setResponsePartitionLimit(limit);
            do {
                var page = wire.call(request, 0, DescribeTopicPartitionsResponseData.class);
                int before = seen.size();
                page.topics()
                        .forEach(each -> each.partitions()
                                .forEach(partition ->
                                        seen.add(names.indexOf(each.name()) + "-" + partition.partitionIndex())));
                assertThat(seen.size() - before).isBetween(1, limit);
                var next = page.nextCursor();
                request.setCursor(
                        next == null
                                ? null
                                : new DescribeTopicPartitionsRequestData.Cursor()
                                        .setTopicName(next.topicName())
                                        .setPartitionIndex(next.partitionIndex()));
            } while (request.cursor() != null);

            assertThat(seen).containsExactly("0-0", "0-1", "0-2", "1-0", "1-1", "1-2");
        }
    }

    private static Address advertisedAt(Address address) throws IOException {
        try (var client = new RawKafkaConnection(address)) {
            var broker = only(client.call(metadataRequest(), 12, MetadataResponseData.class)
                    .brokers());
            return new Address(broker.host(), broker.port());
        }
    }

    private Stream<String> names(MetadataRequestData request, int version) throws IOException {
        return wire.call(request, version, MetadataResponseData.class).topics().stream()
                .map(MetadataResponseTopic::name);
    }
}
