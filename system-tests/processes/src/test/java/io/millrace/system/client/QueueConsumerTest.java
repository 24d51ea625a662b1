package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.MOMENT;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.failureOf;
import static io.millrace.system.client.ClientFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.client.Header;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Queues;
import io.millrace.client.consumer.QueueConsumer;
import io.millrace.client.consumer.QueueConsumerBuilder;
import io.millrace.client.consumer.QueueRecord;
import io.millrace.client.consumer.UnreadableRecordException;
import io.millrace.client.consumer.WakeupException;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.QueuePartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class QueueConsumerTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            3,
            Map.of(
                    "offsets.topic.num.partitions",
                    "1",
                    "auto.create.topics.enable",
                    "false",
                    "group.share.min.record.lock.duration.ms",
                    "1000"));

    private static final String LOCK = "share.record.lock.duration.ms";

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    private final List<QueueConsumer<?, ?>> consumers = new ArrayList<>();
    private final String group = ClientFixture.freshName();
    private TopicPartition partition;

    @BeforeEach
    void createQueue() {
        partition = new TopicPartition(clients.topic(topic -> topic.replicas(List.of(List.of(1, 2, 3)))), 0);
        configure("share.auto.offset.reset", "earliest");
    }

    @AfterEach
    void closeConsumers() {
        consumers.forEach(QueueConsumer::close);
    }

    @Test
    void onlyReleasedAndUnsettledRecordsComeAgain() {
        clients.write(partition, List.of("accepted", "released", "rejected", "unsettled", "accepted at the close"));
        var first = member(builder -> builder);
        var records = take(first, 5);
        assertThat(records).extracting(QueueRecord::deliveryCount).containsOnly(1);

        first.accept(records.get(0));
        first.release(records.get(1));
        first.reject(records.get(2));
        assertThat(first.commitSync()).isEmpty();
        assertThatThrownBy(() -> first.release(records.get(0))).hasMessageContaining("settled already");
        var again = take(first, 1).get(0);
        assertThat(again.value()).isEqualTo("released");
        assertThat(again.deliveryCount()).isEqualTo(2);
        first.accept(again);
        first.accept(records.get(4));
        first.close();

        var second = member(builder -> builder);
        var left = take(second, 1);
        assertThat(left)
                .extracting(QueueRecord::value, QueueRecord::deliveryCount)
                .containsExactly(tuple("unsettled", 2));
        second.accept(left.get(0));
        awaitStartOffset(5);
    }

    @Test
    void aRecordKeepsItsFieldsAndOneThatCannotBeReadCanBeRejected() {
        var headers = List.of(new Header("a", new byte[] {1}), new Header("b", null));
        clients.producer().sendAndWait(new ProducerRecord<>(partition.topic(), 0, 1234L, "key", null, headers));
        clients.write(partition, List.of("not an int"));
        QueueConsumer<String, Integer> consumer = QueueConsumer.fromProperties(Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "group.id",
                group,
                "key.deserializer",
                "org.apache.kafka.common.serialization.StringDeserializer",
                "value.deserializer",
                "org.apache.kafka.common.serialization.IntegerDeserializer"));
        consumers.add(consumer);
        consumer.subscribe(List.of(partition.topic()));

        var records = take(consumer, 2);

        var read = records.get(0).toConsumerRecord();
        assertThat(Arrays.asList(read.key(), read.value(), read.timestamp(), read.headers()))
                .containsExactly("key", null, 1234L, headers);
        assertThatThrownBy(records.get(1)::value).isInstanceOf(UnreadableRecordException.class);
        consumer.accept(records.get(0));
        consumer.reject(records.get(1));
        awaitStartOffset(2);
    }

    @Test
    void membersShareAPartitionAndSettleFromOtherThreads() {
        clients.write(partition, numbers(0, 300));
        var members =
                List.of(member(builder -> builder.maxPollRecords(7)), member(builder -> builder.maxPollRecords(7)));
        var held = members.stream().map(each -> take(each, 7)).toList();
        assertThat(held).allSatisfy(records -> assertThat(records).hasSize(7));

        var values = new ArrayList<String>();
        for (int i = 0; i < 2; i++) {
            held.get(i).forEach(members.get(i)::accept);
            held.get(i).forEach(record -> values.add(record.value()));
        }
        awaitInThisThread(() -> {
            members.forEach(member -> member.poll(Duration.ZERO).forEach(record -> {
                values.add(record.value());
                CompletableFuture.runAsync(() -> member.accept(record));
            }));
            return values.size() >= 300;
        });

        assertThat(values).containsExactlyInAnyOrderElementsOf(numbers(0, 300));
        awaitStartOffset(300);
    }

    @Test
    void aLongJobThatIsRenewedKeepsItsLockAndThoseOfTheRecordsThatWait() {
        configure(LOCK, "2000");
        clients.write(partition, List.of("long"));
        var consumer = member(builder -> builder);
        var job = take(consumer, 1).get(0);
        assertThat(job.lockDuration()).isEqualTo(Duration.ofSeconds(2));
        clients.producer().send(ProducerRecord.of(partition.topic(), "waits"));

        await().pollInterval(Duration.ofMillis(50))
                .during(Duration.ofSeconds(3))
                .until(() -> {
                    consumer.renew(job);
                    return consumer.commitSync().isEmpty();
                });

        consumer.accept(job);
        assertThat(consumer.commitSync()).isEmpty();
        assertThat(take(consumer, 1))
                .extracting(QueueRecord::value, QueueRecord::deliveryCount)
                .containsExactly(tuple("waits", 1));
    }

    @Test
    void aStalledMemberLeavesSoThatItsRecordsKeepTheirDeliveries() {
        configure(LOCK, "1000");
        clients.write(partition, List.of("job"));
        var stalled = member(builder -> builder);
        var job = take(stalled, 1).get(0);

        awaitInThisThread(() -> stalled.memberId().isEmpty());

        stalled.accept(job);
        assertThat(stalled.commitAsync().join().get(partition).errorName()).isEqualTo("INVALID_RECORD_STATE");
        assertThat(stalled.commitSync()).isEmpty();
        assertThat(take(stalled, 1).get(0).deliveryCount()).isBetween(2, 3);
    }

    @Test
    void aCommitReportsTheRefusalOfARecordThatIsNoLongerHeld() {
        configure(LOCK, "1000");
        clients.write(partition, List.of("job"));
        var consumer = member(builder -> builder);
        var expired = take(consumer, 1).get(0);
        awaitInThisThread(() -> {
            var again = consumer.poll(MOMENT);
            again.forEach(consumer::accept);
            return consumer.commitSync().isEmpty() && !again.isEmpty();
        });

        consumer.reject(expired);

        MillraceException refusal = consumer.commitSync().get(partition);
        assertThat(refusal.errorName()).isEqualTo("INVALID_RECORD_STATE");
        assertThat(refusal.mayHaveTakenEffect()).isFalse();
    }

    @Test
    void aMemberJoinsAgainWhenItsBrokerStops() {
        clients.write(partition, List.of("done", "held"));
        var consumer =
                member(builder -> builder.bootstrapServers(CLUSTER.address(1).toString()));
        consumer.accept(take(consumer, 2).get(0));
        assertThat(consumer.commitSync()).isEmpty();
        String before = consumer.memberId().orElseThrow();

        CLUSTER.stop(1);
        try {
            awaitInThisThread(() -> consumer.memberId().isEmpty());
            var again = take(consumer, 1);
            assertThat(again).extracting(QueueRecord::value).containsExactly("held");
            assertThat(consumer.memberId().orElseThrow()).isNotEqualTo(before);
            consumer.accept(again.get(0));
            assertThat(consumer.commitSync()).isEmpty();
            awaitStartOffset(2);
        } finally {
            CLUSTER.start();
        }
    }

    @Test
    void offsetsAreResetAndDeletedOnlyWithoutMembers() {
        clients.write(partition, numbers(0, 5));
        Queues queues = clients.admin().queues();
        queues.resetOffsets(group, Map.of(partition, 3L)).join();
        assertThat(queues.describe(group).join())
                .extracting(QueuePartition::getStartOffset, QueuePartition::getLag)
                .containsExactly(tuple(3L, 2L));

        var consumer = member(builder -> builder);
        assertThat(take(consumer, 2)).extracting(QueueRecord::value).containsExactly("3", "4");
        assertThat(failureOf(queues.resetOffsets(group, Map.of(partition, 0L))).errorName())
                .isEqualTo("NON_EMPTY_GROUP");
        consumer.close();

        queues.deleteOffsets(group, List.of(partition.topic())).join();
        assertThat(queues.describe(group).join()).isEmpty();
    }

    @Test
    void mistakesAreRefusedAndAWakeupEndsAPoll() {
        assertThatThrownBy(() -> member(builder -> builder.groupId(""))).hasMessage("group.id is required");
        assertThatThrownBy(() -> member(builder -> builder.property("share.acknowledgement.mode", "implicit")))
                .hasMessageContaining("must be explicit");
        clients.admin()
                .groups()
                .alterOffsets(group, Map.of(partition, new io.millrace.client.OffsetAndMetadata(0)))
                .join();
        var consumer = member(builder -> builder);

        assertThatThrownBy(() -> consumer.poll(ClientFixture.TIMEOUT))
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining(group);
        consumer.wakeup();
        assertThatThrownBy(() -> consumer.poll(ClientFixture.TIMEOUT)).isInstanceOf(WakeupException.class);
    }

    private QueueConsumer<String, String> member(UnaryOperator<QueueConsumerBuilder<String, String>> shape) {
        var consumer = shape.apply(QueueConsumer.builder(Serde.strings(), Serde.strings())
                        .bootstrapServers(CLUSTER.bootstrapServers())
                        .groupId(group))
                .build();
        consumers.add(consumer);
        consumer.subscribe(List.of(partition.topic()));
        return consumer;
    }

    private void configure(String name, String value) {
        clients.admin()
                .configs()
                .alter(ConfigResource.newBuilder().setGroup(group).build(), Map.of(name, value), List.of())
                .join();
    }

    private void awaitStartOffset(long offset) {
        await().atMost(ClientFixture.TIMEOUT)
                .untilAsserted(() -> assertThat(
                                clients.admin().queues().describe(group).join())
                        .extracting(QueuePartition::getStartOffset)
                        .containsExactly(offset));
    }

    private static <K, V> List<QueueRecord<K, V>> take(QueueConsumer<K, V> consumer, int count) {
        var records = new ArrayList<QueueRecord<K, V>>();
        awaitInThisThread(() -> {
            records.addAll(consumer.poll(MOMENT));
            return records.size() >= count;
        });
        return records;
    }
}
