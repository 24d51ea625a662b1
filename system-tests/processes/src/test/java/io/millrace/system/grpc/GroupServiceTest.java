package io.millrace.system.grpc;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.millrace.system.grpc.ConsumeStreamClient.join;
import static io.millrace.system.grpc.ConsumeStreamClient.joined;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.commit;
import static io.millrace.system.grpc.GrpcStubs.offset;
import static io.millrace.system.grpc.GrpcStubs.partition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.grpc.Status;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.ConsumeResponse.EventCase;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteGroupRequest;
import io.millrace.v1.DeleteOffsetsRequest;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupState;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.Member;
import io.millrace.v1.MemberDescription;
import io.millrace.v1.PartitionNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class GroupServiceTest {
    @RegisterExtension
    static final TestCluster CLUSTER = GrpcStubs.clusterWithShortIntervals();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private final String group = "group-of-" + GrpcStubs.newName();

    @Test
    void aPartitionMovesOnlyAfterItsReleaseAndGoesOnFromItsCommit() {
        String topic = stubs.topicLedBy(2, 3);
        stubs.write(topic, 0, "old");
        stubs.write(topic, 1, "old");
        ConsumeStreamClient first = joined(stubs, 1, join(group, topic));
        first.untilValues(2);

        ConsumeStreamClient second = joined(stubs, 2, join(group, topic)).untilItReads(0);
        PartitionNames revoked = first.until(EventCase.REVOKED).getRevoked();
        int moving = revoked.getPartitions(0).getPartition();
        stubs.write(topic, moving, "moved");
        stubs.write(topic, 1 - moving, "kept");
        assertThat(first.untilValues(3)).containsExactly("old", "old", "kept");
        assertThat(stubs.describeGroup(3, group).getGroup().getState()).isEqualTo(GroupState.GROUP_STATE_RECONCILING);

        first.commitAndRelease(revoked);
        assertThat(second.untilValues(1)).containsExactly("moved");
        assertThat(first.until(EventCase.COMMITTED).getCommitted().hasRefusal()).isFalse();
        assertThat(first.commit(revoked.getPartitionsList())
                        .next()
                        .getCommitted()
                        .getRefusal()
                        .getName())
                .isEqualTo("STALE_MEMBER_EPOCH");

        assertThat(first.commit(first.reading).leave()).singleElement().matches(ConsumeResponse::hasCommitted);
        assertThat(stubs.describeGroup(3, group).getMembersCount()).isOne();
        stubs.write(topic, 1 - moving, "inherited");
        assertThat(second.untilValues(2)).containsExactly("moved", "inherited");
        second.cancel();
        await().until(() -> stubs.describeGroup(1, group).getMembersCount() == 0);
    }

    @Test
    void aMemberThatNeverReleasesLosesEverythingAndJoinsAgain() {
        String topic = stubs.topicLedBy(1, 2);
        ConsumeStreamClient slow =
                joined(stubs, 1, join(group, topic).setRebalanceTimeoutMs(200)).untilItReads(2);
        Member before = slow.member;
        ConsumeStreamClient other = joined(stubs, 3, join(group, topic));

        assertThat(slow.until(EventCase.LOST).getLost().getPartitionsList())
                .containsExactly(partition(topic, 0), partition(topic, 1));
        other.leave();
        slow.untilItReads(2);
        assertRefused(
                FAILED_PRECONDITION,
                "STALE_MEMBER_EPOCH",
                () -> stubs.groups(2)
                        .commitOffsets(commit(group, offset(topic, 0, 9))
                                .setMember(before)
                                .build()));
        stubs.groups(2)
                .commitOffsets(commit(group, offset(topic, 0, 0))
                        .setMember(slow.member)
                        .build());
    }

    @Test
    void aStaticMemberKeepsItsPlace() {
        String topic = stubs.topicLedBy(1);
        ConsumeStreamClient first =
                joined(stubs, 1, join(group, topic).setInstanceId("a")).untilItReads(1);
        joined(stubs, 2, join(group, topic)).untilItReads(0);
        assertRefused(
                FAILED_PRECONDITION,
                "UNRELEASED_INSTANCE_ID",
                joined(stubs, 2, join(group, topic).setInstanceId("a"))::next);
        int epoch = stubs.describeGroup(1, group).getEpoch();

        first.leave();
        joined(stubs, 3, join(group, topic).setInstanceId("a")).untilItReads(1);

        assertThat(stubs.describeGroup(1, group).getEpoch()).isEqualTo(epoch);
    }

    @Test
    void aStreamTakesThePlaceOfOneWhoseBrokerDied() {
        String topic = stubs.topicLedBy(1);
        int coordinator =
                CLUSTER.broker(1).groups().findCoordinator(group).join().value();
        // What a killed broker leaves behind: a member that has not left, and whose session has long to run.
        var orphan = new ConsumerHeartbeat(
                new MemberIdentity("orphan", null, ConsumerHeartbeat.JOINING),
                new ClientInfo("", ""),
                null,
                60_000,
                Set.of(topic),
                null,
                null,
                Set.of(),
                null);
        await().until(
                        () -> CLUSTER.broker(coordinator)
                                .groups()
                                .heartbeat(group, orphan)
                                .join(),
                        result -> result.isOk() && !result.value().assignment().isEmpty());

        ConsumeStreamClient resumed = joined(stubs, 2, join(group, topic).setMemberId("orphan"));

        assertThat(resumed.next().getAssigned().getPartitionsCount()).isOne();
        assertThat(stubs.describeGroup(1, group).getMembersCount()).isOne();
    }

    @Test
    void aPatternFollowsTopicsAsTheyComeAndGo() {
        String old = stubs.topicLedBy(2);
        stubs.write(old, 0, "before the join");
        ConsumeStreamClient member = joined(
                        stubs, 1, join(group).setPattern(old + "(-new)?").clearStart())
                .untilItReads(1);
        stubs.write(old, 0, "after it");
        assertThat(member.untilValues(1)).containsExactly("after it");

        stubs.admin(1)
                .createTopic(CreateTopicRequest.newBuilder()
                        .setName(old + "-new")
                        .setPartitionCount(2)
                        .build());
        member.untilItReads(3);
        stubs.admin(1).deleteTopic(DeleteTopicRequest.newBuilder().setName(old).build());

        assertThat(member.until(EventCase.REVOKED).getRevoked().getPartitionsList())
                .containsExactly(partition(old, 0));
    }

    @Test
    void aStreamSharesAGroupWithTheStockConsumer() {
        String topic = stubs.topicLedBy(1, 2);
        stubs.write(topic, 0, "old");
        stubs.write(topic, 1, "old");
        ConsumeStreamClient stream = joined(stubs, 3, join(group, topic).setClientId("stream"));
        stream.untilValues(2);

        try (var stock = stockConsumer("consumer", topic)) {
            await().pollInSameThread()
                    .until(() -> stock.poll(Duration.ofMillis(10)).isEmpty()
                            && stubs.describeGroup(1, group).getMembersCount() == 2);
            stream.commitAndRelease(stream.until(EventCase.REVOKED).getRevoked());
            stubs.write(topic, 0, "new");
            stubs.write(topic, 1, "new");
            assertThat(stream.untilValues(3)).containsExactly("old", "old", "new");
            assertThat(firstValues(stock)).containsExactly("new");
            stock.commitSync();
            assertThat(stubs.describeGroup(2, group).getMembersList())
                    .hasSize(2)
                    .allSatisfy(member -> {
                        assertThat(member.getAssignedList()).hasSize(1).isEqualTo(member.getTargetList());
                        assertThat(member.getTopicsList()).containsExactly(topic);
                        assertThat(member.getClientHost()).startsWith("/127.");
                    })
                    .extracting(MemberDescription::getClientId)
                    .contains("stream");
        }

        assertThat(stream.untilItReads(2).positions.values()).containsExactly(2L, 2L);
    }

    @Test
    void aClassicGroupIsDescribedAndAStreamThatJoinsConvertsIt() {
        String topic = stubs.topicLedBy(1);
        stubs.write(topic, 0, "read");
        ConsumeStreamClient stream;
        try (var stock = stockConsumer("classic", topic)) {
            firstValues(stock);

            DescribeGroupResponse described = stubs.describeGroup(2, group);
            assertThat(described.getGroup().getClassic()).isTrue();
            assertThat(described.getMembers(0).getAssignedList()).containsExactly(partition(topic, 0));

            stream = joined(stubs, 1, join(group, topic)).untilItReads(0);
            described = stubs.describeGroup(2, group);
            assertThat(described.getGroup().getClassic()).isFalse();
            assertThat(described.getMembersList())
                    .extracting(MemberDescription::getClassic)
                    .containsExactlyInAnyOrder(true, false);
        }

        assertThat(stream.untilValues(1)).containsExactly("read");
    }

    @Test
    void aMemberThatDoesNotReadIsSentOnlySoMuch() {
        String topic = stubs.topicLedBy(1);
        String filler = "x".repeat(100_000);
        int count = 400;
        for (int i = 0; i < count; i += 8) {
            stubs.write(
                    topic,
                    0,
                    IntStream.range(i, i + 8).mapToObj(n -> n + filler).toArray(String[]::new));
        }
        ConsumeStreamClient idle =
                joined(stubs, 2, join(group, topic).setMaxBytes(250_000)).untilItReads(1);
        ConsumeStreamClient eager = joined(stubs, 2, join(group + "-eager", topic));
        eager.untilValues(count);

        // The answer to a commit queues behind whatever has been sent by then.
        idle.commit(idle.reading);
        await().until(() -> !stubs.committed(2, group).isEmpty());
        idle.until(EventCase.COMMITTED);
        assertThat(idle.values.size()).isLessThan(count);
        while (idle.values.size() < count) {
            assertThat(idle.next().getRecords().getRecordsCount()).isBetween(1, 2);
        }
        assertThat(idle.values.equals(eager.values)).isTrue();
    }

    @Test
    void aCommitOutsideTheLogIsResetAndTheMemberIsTold() {
        String topic = stubs.topicLedBy(2);
        stubs.write(topic, 0, "a", "b", "c");
        stubs.groups(1).commitOffsets(commit(group, offset(topic, 0, 1)).build());
        stubs.admin(1)
                .deleteRecords(DeleteRecordsRequest.newBuilder()
                        .setTopic(topic)
                        .setBeforeOffset(2)
                        .build());

        ConsumeStreamClient member = joined(stubs, 3, join(group, topic));

        assertThat(member.until(EventCase.RESET).getReset().getOffset()).isEqualTo(2);
        assertThat(member.untilValues(1)).containsExactly("c");
    }

    @Test
    void aMemberCanAskForAssignmentsAlone() {
        String topic = stubs.topicLedBy(1);
        stubs.write(topic, 0, "unsent");
        ConsumeStreamClient member =
                joined(stubs, 1, join(group, topic).setAssignmentsOnly(true)).untilItReads(1);

        assertThat(member.commit(member.reading).leave()).singleElement().matches(ConsumeResponse::hasCommitted);
    }

    @Test
    void offsetsAndGroupsAreManagedThroughAnyBroker() {
        String topic = stubs.topicLedBy(1, 2);
        GroupOffset noted = offset(topic, 1, 7).toBuilder()
                .setLeaderEpoch(0)
                .setMetadata("näh")
                .build();
        List<String> ids = List.of(group + "a", group + "b", group + "c");
        ids.forEach(id -> stubs.groups(1)
                .commitOffsets(commit(id, noted, offset(topic, 0, 0)).build()));

        for (int node = 1; node <= 3; node++) {
            String id = ids.get(node - 1);
            var groups = stubs.groups(node);
            assertThat(groups.listGroups(ListGroupsRequest.getDefaultInstance()).getGroupsList())
                    .extracting(GroupListing::getGroupId)
                    .filteredOn(ids::contains)
                    .isEqualTo(ids.subList(node - 1, 3));
            assertThat(stubs.committed(node, id)).containsExactly(offset(topic, 0, 0), noted);
            groups.deleteOffsets(DeleteOffsetsRequest.newBuilder()
                    .setGroupId(id)
                    .addPartitions(partition(topic, 0))
                    .build());
            assertThat(stubs.committed(node, id)).containsExactly(noted);
            groups.deleteGroup(DeleteGroupRequest.newBuilder().setGroupId(id).build());
            assertRefused(NOT_FOUND, "GROUP_ID_NOT_FOUND", () -> stubs.describeGroup(2, id));
        }
    }

    @Test
    void badJoinsAreRefused() {
        assertBadJoin("INVALID_REQUEST", join("", "t"));
        assertBadJoin("INVALID_REQUEST", join(group));
        assertBadJoin("INVALID_REQUEST", join(group, "t").setMaxBytes(-1));
        assertBadJoin("INVALID_REQUEST", join(group, "t").setIsolationValue(9));
        assertBadJoin("INVALID_GROUP_ID", join("g".repeat(40_000), "t"));
        assertBadJoin("INVALID_TOPIC_EXCEPTION", join(group, "a/b"));
        assertBadJoin("INVALID_REGULAR_EXPRESSION", join(group).setPattern("("));
        assertBadJoin("UNSUPPORTED_ASSIGNOR", join(group, "t").setAssignor("fair"));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                new ConsumeStreamClient(stubs, 1).send(ConsumeRequest.newBuilder())::next);

        ConsumeStreamClient twice = joined(stubs, 1, join(group, "t")).untilItReads(0);
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                twice.send(ConsumeRequest.newBuilder().setJoin(join(group, "t")))::next);
        await().until(() -> stubs.describeGroup(1, group).getMembersCount() == 0);
    }

    @Test
    void badChangesAreRefused() {
        String topic = stubs.topicLedBy(1);
        GroupOffset good = offset(topic, 0, 1);
        assertBadCommit(INVALID_ARGUMENT, "INVALID_REQUEST", commit(group));
        assertBadCommit(INVALID_ARGUMENT, "INVALID_REQUEST", commit(group, good, good));
        assertBadCommit(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                commit(group, good.toBuilder().clearOffset().build()));
        assertBadCommit(
                INVALID_ARGUMENT,
                "OFFSET_METADATA_TOO_LARGE",
                commit(group, good.toBuilder().setMetadata("m".repeat(5_000)).build()));
        assertThat(assertBadCommit(NOT_FOUND, "UNKNOWN_TOPIC_OR_PARTITION", commit(group, good, offset(topic, 5, 1))))
                .contains(topic + "-5");

        joined(stubs, 1, join(group, topic).setAssignmentsOnly(true)).untilItReads(1);
        assertBadCommit(FAILED_PRECONDITION, "UNKNOWN_MEMBER_ID", commit(group, offset(topic, 0, 0)));
        assertRefused(
                FAILED_PRECONDITION,
                "NON_EMPTY_GROUP",
                () -> stubs.groups(2)
                        .deleteGroup(DeleteGroupRequest.newBuilder()
                                .setGroupId(group)
                                .build()));
        assertRefused(
                FAILED_PRECONDITION,
                "GROUP_SUBSCRIBED_TO_TOPIC",
                () -> stubs.groups(3)
                        .deleteOffsets(DeleteOffsetsRequest.newBuilder()
                                .setGroupId(group)
                                .addPartitions(partition(topic, 0))
                                .build()));
        assertThat(stubs.committed(1, group)).containsExactly(good);
    }

    private void assertBadJoin(String error, ConsumeRequest.Join.Builder join) {
        assertRefused(INVALID_ARGUMENT, error, joined(stubs, 2, join)::next);
    }

    private String assertBadCommit(Status.Code code, String error, CommitOffsetsRequest.Builder request) {
        return assertRefused(code, error, () -> stubs.groups(2).commitOffsets(request.build()));
    }

    private KafkaConsumer<String, String> stockConsumer(String protocol, String topic) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "group.id",
                group,
                "group.protocol",
                protocol,
                "auto.offset.reset",
                "earliest",
                "enable.auto.commit",
                false);
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of(topic));
        return consumer;
    }

    private static List<String> firstValues(KafkaConsumer<String, String> consumer) {
        var values = new ArrayList<String>();
        consumer.poll(Duration.ofSeconds(60)).forEach(record -> values.add(record.value()));
        return values;
    }
}
