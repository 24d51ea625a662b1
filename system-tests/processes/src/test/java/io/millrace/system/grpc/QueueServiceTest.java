package io.millrace.system.grpc;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.QueueStubs.numbered;
import static io.millrace.system.grpc.QueueStubs.values;
import static io.millrace.system.grpc.ReceiveStreamClient.joining;
import static io.millrace.system.grpc.ReceiveStreamClient.receiving;
import static io.millrace.v1.Disposition.DISPOSITION_ACCEPT;
import static io.millrace.v1.Disposition.DISPOSITION_REJECT;
import static io.millrace.v1.Disposition.DISPOSITION_RELEASE;
import static io.millrace.v1.Disposition.DISPOSITION_RENEW;
import static io.millrace.v1.Disposition.DISPOSITION_UNSPECIFIED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.system.grpc.ReceiveStreamClient.Delivery;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.Compression;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteQueueOffsetsRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.QueuePartition;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ResetQueueOffsetsRequest;
import io.millrace.v1.Settlement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class QueueServiceTest {
    @RegisterExtension
    static final TestCluster CLUSTER = QueueStubs.newCluster();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private final QueueStubs queue = new QueueStubs(CLUSTER, stubs);

    @Test
    void aStreamAndKafkasShareConsumerDivideTheRecords() {
        String topic = stubs.topicLedBy(1, 2, 3);
        var written = new ArrayList<String>();
        for (int partition = 0; partition < 3; partition++) {
            written.addAll(List.of(numbered(partition + "/", 20)));
            stubs.write(topic, partition, numbered(partition + "/", 20));
        }
        ReceiveStreamClient stream = queue.join(1, 10, topic);
        List<Delivery> held = stream.take(10);
        var seen = new ArrayList<>(values(held));

        try (var kafka = new KafkaShareConsumer<>(
                Map.<String, Object>of("bootstrap.servers", CLUSTER.bootstrapServers(), "group.id", queue.id),
                new StringDeserializer(),
                new StringDeserializer())) {
            kafka.subscribe(List.of(topic));
            await().pollInSameThread().until(() -> {
                kafka.poll(Duration.ofMillis(100)).forEach(record -> seen.add(record.value()));
                return seen.size() >= written.size();
            });
            assertThat(kafka.commitSync().values()).allMatch(Optional::isEmpty);

            DescribeGroupResponse group = stubs.describeGroup(2, queue.id);
            assertThat(group.getGroup().getShare()).isTrue();
            assertThat(group.getMembersList())
                    .hasSize(2)
                    .allSatisfy(member -> {
                        assertThat(member.getTopicsList()).containsExactly(topic);
                        assertThat(member.getAssignedCount()).isEqualTo(3);
                    })
                    .anyMatch(member -> member.getMember().getMemberId().equals(stream.memberId));
            assertThat(stubs.groups(3)
                            .listGroups(ListGroupsRequest.getDefaultInstance())
                            .getGroupsList())
                    .contains(group.getGroup());
        }

        assertThat(seen).containsExactlyInAnyOrderElementsOf(written);
        queue.awaitSum(QueuePartition::getLag, 10);
        stream.settle(DISPOSITION_ACCEPT, held);
        stream.leave();
        assertThat(stream.arrived).isEmpty();
        assertThat(queue.describe(2)).extracting(QueuePartition::getStartOffset).containsExactly(20L, 20L, 20L);
        assertThat(stubs.describeGroup(2, queue.id).getMembersList()).isEmpty();
    }

    @Test
    void onlyAReleasedRecordComesAgain() {
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "accepted", "released", "rejected");
        ReceiveStreamClient member = queue.join(1, 0, topic);
        List<Delivery> first = member.take(3);

        member.send(
                first.get(2).as(DISPOSITION_REJECT),
                first.get(0).as(DISPOSITION_ACCEPT),
                first.get(1).as(DISPOSITION_RELEASE));

        assertThat(member.answer()).isEmpty();
        List<Delivery> second = member.take(1);
        assertThat(second).extracting(Delivery::value, Delivery::count).containsExactly(tuple("released", 2));
        member.settle(DISPOSITION_ACCEPT, second);
        assertThat(queue.describe(3))
                .extracting(QueuePartition::getStartOffset, QueuePartition::getLag)
                .containsExactly(tuple(3L, 0L));
    }

    @Test
    void anExpiredLockFreesItsCreditAndARenewedOneDoesNot() {
        queue.configure(Map.of("share.record.lock.duration.ms", "1500"));
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "renewed", "forgotten", "third");
        ReceiveStreamClient member = queue.join(1, 2, topic);
        List<Delivery> renewed = member.take(2).subList(0, 1);

        await().pollInSameThread().until(() -> {
            member.settle(DISPOSITION_RENEW, renewed);
            return !member.arrived.isEmpty();
        });

        member.settle(DISPOSITION_RENEW, renewed);
        assertThat(member.arrived).hasSize(1).noneMatch(each -> each.value().equals("renewed"));
        member.settle(DISPOSITION_ACCEPT, renewed);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void creditCoversAllLeadersTogetherAndStarvesNone(int credit) {
        String topic = stubs.topicLedBy(1, 2, 3);
        ReceiveStreamClient member = queue.join(1, credit, topic);
        await().until(() -> queue.describe(1).size() == 3);
        stubs.write(topic, 0, numbered("a", 50));
        stubs.write(topic, 1, numbered("b", 50));
        stubs.write(topic, 2, numbered("c", 50));

        var seen = new ArrayList<Delivery>();
        while (seen.size() < 150) {
            List<Delivery> next = member.take(1);
            seen.addAll(next);
            member.settle(DISPOSITION_ACCEPT, next);
            assertThat(member.arrived.size()).isLessThanOrEqualTo(credit);
        }

        assertThat(values(seen)).doesNotHaveDuplicates();
        assertThat(seen).as("what was taken back does not count as delivered").allMatch(each -> each.count() == 1);
        assertThat(seen.subList(0, 75).stream().map(Delivery::partition).distinct())
                .hasSize(3);
    }

    @Test
    void idleLeadersLeaveAllCreditToABusyOne() {
        String topic = stubs.topicLedBy(1, 2, 3);
        ReceiveStreamClient member = queue.join(1, 30, topic);
        stubs.write(topic, 2, numbered("busy", 50));
        List<Delivery> held = member.take(30);

        stubs.write(topic, 1, "beyond the credit");

        ReceiveStreamClient other = queue.join(2, 100, topic);
        assertThat(other.take(21)).allMatch(each -> each.count() == 1).anyMatch(each -> each.partition() == 1);
        assertThat(member.send(held.get(0).as(DISPOSITION_ACCEPT).setCount(30)).answer())
                .isEmpty();
        assertThat(member.arrived).isEmpty();
    }

    @Test
    void nothingFollowsALastAttemptUntilItIsSettled() {
        queue.configure(Map.of("share.delivery.count.limit", "2"));
        String topic = stubs.topicLedBy(2, 3);
        stubs.write(topic, 0, "poison");
        ReceiveStreamClient member = queue.join(1, 10, topic);
        member.settle(DISPOSITION_RELEASE, member.take(1));
        List<Delivery> last = member.take(1);

        stubs.write(topic, 1, "innocent");

        ReceiveStreamClient other = queue.join(2, 10, topic);
        other.settle(DISPOSITION_ACCEPT, other.take(1));
        other.leave();
        member.settle(DISPOSITION_ACCEPT, last);
        assertThat(member.arrived).isEmpty();
        stubs.write(topic, 1, "later");
        assertThat(values(member.take(1))).containsExactly("later");
    }

    @Test
    void maxBytesBoundsAResponseAfterDecompression() {
        String topic = stubs.topicLedBy(2);
        stubs.records(1)
                .produce(GrpcStubs.produce(topic, numbered("x".repeat(1000), 40))
                        .addRecords(GrpcStubs.record("y".repeat(100_000)))
                        .setCompression(Compression.COMPRESSION_GZIP)
                        .build());
        ReceiveStreamClient member =
                receiving(stubs.channel(1), joining(queue.id, topic).setMaxBytes(5_000));

        List<Delivery> records = member.take(41);

        assertThat(records)
                .allMatch(each -> each.count() == 1)
                .extracting(each -> each.record().getOffset())
                .doesNotHaveDuplicates();
        assertThat(member.responseSizes).filteredOn(size -> size > 5_000).hasSize(1);
    }

    @Test
    void settlementsAreAnsweredInOrderAndBeforeTheStreamEnds() {
        String topic = stubs.topicLedBy(1, 2);
        stubs.write(topic, 0, numbered("a", 100));
        stubs.write(topic, 1, numbered("b", 100));
        ReceiveStreamClient member = queue.join(1, 200, topic);
        List<Delivery> records = member.take(200);

        for (Delivery each : records) {
            member.send(each.as(DISPOSITION_ACCEPT))
                    .send(each.as(DISPOSITION_ACCEPT).setTopic("absent"));
        }
        member.leave();

        records.forEach(each -> {
            assertThat(member.answer()).isEmpty();
            assertThat(member.answer()).containsExactly("UNKNOWN_TOPIC_OR_PARTITION");
        });
        assertThat(queue.describe(1)).extracting(QueuePartition::getStartOffset).containsExactly(100L, 100L);
    }

    @Test
    void aCancelledStreamReleasesItsRecordsAtEveryLeaderAndLeaves() {
        String topic = stubs.topicLedBy(1, 2, 3);
        IntStream.range(0, 3).forEach(partition -> stubs.write(topic, partition, "held"));
        ReceiveStreamClient gone = queue.join(1, 10, topic);
        gone.take(3);

        gone.cancel();

        ReceiveStreamClient next = queue.join(2, 10, topic);
        assertThat(next.take(3)).allMatch(each -> each.count() == 2);
        await().untilAsserted(() -> assertThat(stubs.describeGroup(1, queue.id).getMembersList())
                .extracting(member -> member.getMember().getMemberId())
                .containsExactly(next.memberId));
    }

    @Test
    void settlingAnothersRecordIsRefusedAndChangesNothing() {
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "one");
        ReceiveStreamClient holder = queue.join(1, 10, topic);
        List<Delivery> held = holder.take(1);
        ReceiveStreamClient other = queue.join(3, 10, topic);

        assertThat(other.trySettle(DISPOSITION_ACCEPT, held)).containsExactly("INVALID_RECORD_STATE");
        assertThat(holder.send(held.get(0).as(DISPOSITION_ACCEPT).setCount(Integer.MAX_VALUE))
                        .answer())
                .containsExactly("INVALID_REQUEST");

        assertThat(queue.describe(1))
                .extracting(QueuePartition::getLag, QueuePartition::getInFlight)
                .containsExactly(tuple(1L, 1L));
        holder.settle(DISPOSITION_ACCEPT, held);
    }

    @Test
    void aMalformedRequestEndsTheStreamAndSaysWhy() {
        String topic = stubs.topicLedBy(1);
        Map.of(
                        "group_id",
                        joining("", topic),
                        "topic",
                        joining(queue.id),
                        "max_unsettled",
                        joining(queue.id, topic).setMaxUnsettled(-1),
                        "max_bytes",
                        joining(queue.id, topic).setMaxBytes(-1))
                .forEach((cause, join) -> assertInvalid(cause, () -> receiving(stubs.channel(1), join)));
        Settlement valid = Settlement.newBuilder()
                .setTopic(topic)
                .setDisposition(DISPOSITION_ACCEPT)
                .build();
        assertInvalid(
                "must be join",
                () -> new ReceiveStreamClient(stubs.channel(1))
                        .send(valid.toBuilder())
                        .awaitEnd());
        assertInvalid(
                "must be settle",
                () -> queue.join(1, 0, topic)
                        .send(ReceiveRequest.newBuilder().setJoin(joining(queue.id, topic)))
                        .awaitEnd());
        assertInvalid("no settlements", () -> queue.join(1, 0, topic).send().awaitEnd());
        assertInvalid(
                "twice",
                () -> queue.join(1, 0, topic)
                        .send(valid.toBuilder().setCount(2), valid.toBuilder().setOffset(1))
                        .awaitEnd());
        Map.of(
                        "disposition",
                        valid.toBuilder().setDisposition(DISPOSITION_UNSPECIFIED),
                        "count",
                        valid.toBuilder().setCount(-1),
                        "offset",
                        valid.toBuilder().setOffset(Long.MAX_VALUE))
                .forEach((cause, settlement) -> assertInvalid(
                        cause, () -> queue.join(1, 0, topic).send(settlement).awaitEnd()));
    }

    @Test
    void aTopicMayBeCreatedAfterTheJoin() {
        String topic = GrpcStubs.newName();
        ReceiveStreamClient member = queue.join(2, 0, topic);

        stubs.admin(1)
                .createTopic(CreateTopicRequest.newBuilder()
                        .setName(topic)
                        .addAssignments(GrpcStubs.on(3, 1))
                        .build());
        stubs.write(topic, 0, "first");

        assertThat(values(member.take(1))).containsExactly("first");
    }

    @Test
    void aConsumerGroupIsNoQueue() {
        String topic = stubs.topicLedBy(1);
        ConsumeStreamClient.joined(stubs, 1, ConsumeStreamClient.join(queue.id, topic))
                .untilItReads(1);

        assertRefused(NOT_FOUND, "GROUP_ID_NOT_FOUND", () -> queue.join(2, 0, topic));
        assertRefused(NOT_FOUND, "GROUP_ID_NOT_FOUND", () -> queue.describe(2));
    }

    @Test
    void offsetsAreResetAndDeletedOnlyWhileTheGroupHasNoMembers() {
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "zero", "one", "two");
        ReceiveStreamClient member = queue.join(1, 0, topic);
        member.settle(DISPOSITION_ACCEPT, member.take(3));
        PartitionOffset one =
                PartitionOffset.newBuilder().setTopic(topic).setOffset(1).build();
        var delete = DeleteQueueOffsetsRequest.newBuilder()
                .setGroupId(queue.id)
                .addTopics(topic)
                .build();
        assertRefused(FAILED_PRECONDITION, "NON_EMPTY_GROUP", () -> reset(one));
        assertRefused(
                FAILED_PRECONDITION, "NON_EMPTY_GROUP", () -> stubs.queues(3).deleteQueueOffsets(delete));
        member.leave();
        assertInvalid("twice", () -> reset(one, one));
        assertInvalid("negative", () -> reset(one.toBuilder().setOffset(-1).build()));
        assertRefused(
                NOT_FOUND,
                "UNKNOWN_TOPIC_OR_PARTITION",
                () -> reset(one.toBuilder().setPartition(1).build()));

        reset(one);

        assertThat(queue.describe(1))
                .extracting(QueuePartition::getStartOffset, QueuePartition::getLag)
                .containsExactly(tuple(1L, 2L));
        ReceiveStreamClient again = queue.join(1, 0, topic);
        assertThat(values(again.take(2))).containsExactly("one", "two");
        again.leave();
        stubs.queues(3).deleteQueueOffsets(delete);
        assertThat(queue.describe(1)).isEmpty();
    }

    @Test
    void aStreamSurvivesTheLossOfItsLeaderAndCoordinator() {
        int victim = CLUSTER.broker(1).groups().findCoordinator(queue.id).join().value();
        int frontend = victim % 3 + 1;
        String topic = stubs.topicLedBy(victim);
        stubs.write(topic, 0, "accepted", "held");
        ReceiveStreamClient member = queue.join(frontend, 0, topic);
        member.settle(DISPOSITION_ACCEPT, member.take(2).subList(0, 1));

        CLUSTER.stop(victim);
        try {
            stubs.records(frontend).produce(GrpcStubs.produce(topic, "after").build());

            List<Delivery> again = member.take(2);
            assertThat(values(again)).containsExactly("held", "after");
            member.settle(DISPOSITION_ACCEPT, again);
            member.leave();
            assertThat(queue.describe(frontend))
                    .extracting(QueuePartition::getStartOffset)
                    .containsExactly(3L);
        } finally {
            CLUSTER.start();
        }
    }

    private void reset(PartitionOffset... offsets) {
        stubs.queues(3)
                .resetQueueOffsets(ResetQueueOffsetsRequest.newBuilder()
                        .setGroupId(queue.id)
                        .addAllOffsets(List.of(offsets))
                        .build());
    }

    private static void assertInvalid(String cause, ThrowingCallable call) {
        assertThat(assertRefused(INVALID_ARGUMENT, "INVALID_REQUEST", call)).contains(cause);
    }
}
