package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.GroupSubscribedToTopicException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kafka's own consumer, producer and admin client, on three nodes. */
@Tag("slow")
class StockGroupsTest {
    private static final int PARTITIONS = 4;

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            3,
            Map.of(
                    "offsets.topic.num.partitions", "3",
                    "transaction.state.log.num.partitions", "3",
                    "group.initial.rebalance.delay.ms", "0",
                    "group.consumer.heartbeat.interval.ms", "100"));

    /** The name of the topic, the group and the transactional id. */
    private final String name = "n-" + UUID.randomUUID();

    private final TopicPartition first = new TopicPartition(name, 0);
    private final StockClients clients = new StockClients(CLUSTER.bootstrapServers());
    private final List<String> written = new ArrayList<>();

    @BeforeEach
    void createTopic() throws Exception {
        clients.createTopic(name, Map.of(), Collections.nCopies(PARTITIONS, List.of(1, 2, 3)));
    }

    @AfterEach
    void disconnect() {
        clients.close();
    }

    @Test
    void classicMembersShareTheWorkAndOutlastTheirCoordinator() throws Exception {
        shareTheWorkAndOutlastTheCoordinator("classic");
    }

    @Test
    void consumerProtocolMembersShareTheWorkAndOutlastTheirCoordinator() throws Exception {
        shareTheWorkAndOutlastTheCoordinator("consumer");
    }

    @Test
    void anEmptyGroupSwitchesProtocolAndKeepsItsOffsets() throws Exception {
        for (String protocol : List.of("classic", "consumer", "classic")) {
            written.clear();
            writeToEachPartition();
            try (var member = join(protocol)) {
                awaitEachRecordOnce(member);
                assertThat(describe().type().toString()).isEqualToIgnoringCase(protocol);
            }
        }
    }

    @Test
    void aGroupTakesMembersOfBothProtocolsAndBecomesClassicAgain() throws Exception {
        try (var classic = join("classic")) {
            soon().until(() -> classic.owned.size() == PARTITIONS);
            var modern = join("consumer");
            try (modern) {
                soon().until(() ->
                        modern.owned.size() == PARTITIONS / 2 && describe().groupState() == GroupState.STABLE);
                assertThat(classic.revoked).containsExactlyInAnyOrderElementsOf(modern.owned);
                CLUSTER.stop(describe().coordinator().id());
                writeToEachPartition();
                awaitEachRecordOnce(classic, modern);
                CLUSTER.start();
                try (var eager = new StockGroupMember(
                        clients.with(Map.of("group.id", name, "heartbeat.interval.ms", 100)), name)) {
                    soon().until(() -> eager.owned.size() == 1 && describe().groupState() == GroupState.STABLE);
                    assertThat(describe().members())
                            .extracting(member -> member.upgraded().orElseThrow())
                            .containsExactlyInAnyOrder(false, false, true);
                }
            }
            soon().until(() -> classic.owned.size() == PARTITIONS
                    && describe().partitionAssignor().equals("cooperative-sticky"));
            writeToEachPartition();
            awaitEachRecordOnce(classic, modern);
        }
        clients.awaitFullIsr("__consumer_offsets");
    }

    @Test
    void offsetsAndGroupsAreDeletedOnlyOnceNobodyUsesThem() throws Exception {
        for (String protocol : List.of("classic", "consumer")) {
            writeToEachPartition();
            try (var member = join(protocol)) {
                awaitEachRecordOnce(member);
                assertThatThrownBy(clients.admin
                                .deleteConsumerGroupOffsets(name, Set.of(first))
                                .all()::get)
                        .hasCauseInstanceOf(GroupSubscribedToTopicException.class);
                assertThatThrownBy(clients.admin
                                .deleteConsumerGroups(List.of(name))
                                .all()::get)
                        .hasCauseInstanceOf(GroupNotEmptyException.class);
            }

            clients.admin.deleteConsumerGroupOffsets(name, Set.of(first)).all().get();
            assertThat(offsets()).hasSize(PARTITIONS - 1).doesNotContainKey(first);
            assertThat(listed(GroupState.EMPTY)).contains(name);
            assertThat(listed(GroupState.STABLE)).doesNotContain(name);

            clients.admin.deleteConsumerGroups(List.of(name)).all().get();
            assertThat(offsets()).isEmpty();
            assertThat(listed(GroupState.EMPTY)).doesNotContain(name);
        }
    }

    @Test
    void anOperatorFindsAnOpenTransactionAndEndsIt() throws Exception {
        var settings = clients.with(Map.of("transactional.id", name));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(name, 0, null, "open")).get();

            var described = clients.admin
                    .describeTransactions(List.of(name))
                    .description(name)
                    .get();
            var state = clients.admin
                    .describeProducers(List.of(first))
                    .partitionResult(first)
                    .get()
                    .activeProducers();
            assertThat(described.topicPartitions()).containsExactly(first);
            assertThat(state).singleElement().satisfies(only -> {
                assertThat(only.producerId()).isEqualTo(described.producerId());
                assertThat(only.currentTransactionStartOffset()).hasValue(0);
            });
            assertThat(listed(TransactionState.ONGOING)).containsExactly(described.producerId());
            assertThat(listed(TransactionState.EMPTY)).isEmpty();

            clients.admin
                    .abortTransaction(new AbortTransactionSpec(
                            first, described.producerId(), (short) described.producerEpoch(), 99))
                    .all()
                    .get();
            assertThat(stableOffset()).isEqualTo(2);

            clients.admin.fenceProducers(List.of(name)).all().get();
            assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);
            assertThat(stableOffset()).isEqualTo(3);
        }
    }

    private void shareTheWorkAndOutlastTheCoordinator(String protocol) throws Exception {
        try (var stayer = join(protocol)) {
            soon().until(() -> stayer.owned.size() == PARTITIONS);
            var leaver = join(protocol);
            try (leaver) {
                soon().until(() ->
                        leaver.owned.size() == PARTITIONS / 2 && describe().groupState() == GroupState.STABLE);
                assertThat(stayer.revoked).containsExactlyInAnyOrderElementsOf(leaver.owned);
                writeToEachPartition();
                awaitEachRecordOnce(stayer, leaver);

                CLUSTER.stop(describe().coordinator().id());
                writeToEachPartition();
                awaitEachRecordOnce(stayer, leaver);
                CLUSTER.start();

                assertThat(leaver.revoked).isEmpty();
                assertThat(stayer.revoked).hasSize(PARTITIONS / 2);
            }
            soon().until(() -> stayer.owned.size() == PARTITIONS && describe().groupState() == GroupState.STABLE);
            writeToEachPartition();
            awaitEachRecordOnce(stayer, leaver);
        }
        assertThat(offsets().values()).extracting(OffsetAndMetadata::offset).containsExactly(3L, 3L, 3L, 3L);
        clients.awaitFullIsr("__consumer_offsets");
    }

    private StockGroupMember join(String protocol) {
        var settings = clients.with(Map.of(
                "group.id",
                name,
                "group.protocol",
                protocol,
                "auto.offset.reset",
                "earliest",
                "enable.auto.commit",
                false,
                "fetch.max.wait.ms",
                50));
        if (protocol.equals("classic")) {
            settings.put("heartbeat.interval.ms", 100);
            settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
        }
        return new StockGroupMember(settings, name);
    }

    private void writeToEachPartition() throws Exception {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            String value = UUID.randomUUID().toString();
            clients.write(name, partition, List.of(value));
            written.add(value);
        }
    }

    private void awaitEachRecordOnce(StockGroupMember... members) {
        soon().untilAsserted(() -> assertThat(Stream.of(members).flatMap(member -> member.values.stream()))
                .containsExactlyInAnyOrderElementsOf(written));
    }

    private ConsumerGroupDescription describe() throws Exception {
        return clients.admin.describeConsumerGroups(List.of(name)).all().get().get(name);
    }

    private Map<TopicPartition, OffsetAndMetadata> offsets() throws Exception {
        return clients.admin
                .listConsumerGroupOffsets(name)
                .partitionsToOffsetAndMetadata()
                .get();
    }

    private Stream<String> listed(GroupState state) throws Exception {
        return clients.admin.listGroups(new ListGroupsOptions().inGroupStates(Set.of(state))).all().get().stream()
                .map(GroupListing::groupId);
    }

    private Stream<Long> listed(TransactionState state) throws Exception {
        var options = new ListTransactionsOptions().filterStates(Set.of(state)).filterOnTransactionalIdPattern(name);
        return clients.admin.listTransactions(options).all().get().stream().map(TransactionListing::producerId);
    }

    private long stableOffset() throws Exception {
        return clients.admin
                .listOffsets(Map.of(first, OffsetSpec.latest()), new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .partitionResult(first)
                .get()
                .offset();
    }

    private static ConditionFactory soon() {
        return await().atMost(StockClients.TIMEOUT);
    }
}
