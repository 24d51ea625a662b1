package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class ConsumerProtocolTest extends CoordinatorFixture {
    @Test
    void aPatternThatTakesLongToMatchGetsItsTopicsLaterAndKeepsThemAcrossARestart() throws IOException {
        var others = IntStream.range(0, 300)
                .mapToObj(i -> KafkaRequests.newTopic(1).setName("a".repeat(200) + name + i))
                .toArray(CreatableTopic[]::new);
        wire.call(KafkaRequests.createRequest(others), 7, CreateTopicsResponseData.class);
        String slow = "(?i)" + "[a-z\\x{80}-\\x{ffff}]*" + ".{0,150}[a]{900}|" + topic.name();
        var member = beat(joining("a").setSubscribedTopicNames(List.of()).setSubscribedTopicRegex(slow));

        var current = new AtomicReference<>(member);
        await().pollInSameThread().until(() -> {
            if (current.get().assignment() != null && !assigned(current.get()).isEmpty()) {
                return true;
            }
            current.set(beat(staying(current.get())));
            return false;
        });
        assertThat(assigned(current.get())).containsExactly(0, 1);
        restart();

        assertThat(beat(staying(current.get())).assignment()).isNull();
    }

    @Test
    void aPartitionIsReassignedOnlyOnceItsOwnerHasRevokedItEvenAcrossARestart() throws IOException {
        var first = beat(joining("a"));
        var second = beat(joining("b"));
        assertThat(assigned(first)).containsExactly(0, 1);
        assertThat(assigned(second)).isEmpty();

        var revoking = beat(staying(first));
        restart();

        assertThat(assigned(revoking)).containsExactly(0);
        assertThat(beat(staying(second)).assignment()).isNull();
        var released = beat(staying(revoking).setTopicPartitions(owning(0)));
        assertThat(released.memberEpoch()).isEqualTo(second.memberEpoch()).isGreaterThan(first.memberEpoch());
        assertThat(assigned(beat(staying(second)))).containsExactly(1);
    }

    @Test
    void anOldEpochCommitsOnlyWhatItsMemberHasHeldSince() throws IOException {
        var first = beat(joining("a"));
        var second = beat(joining("b"));
        beat(staying(first).setTopicPartitions(owning(0)));

        assertThat(commit("a", first.memberEpoch(), 5)).isEqualTo(Errors.NONE);
        assertThat(commit("b", first.memberEpoch(), 6)).isEqualTo(Errors.STALE_MEMBER_EPOCH);
        assertThat(commit("a", second.memberEpoch() + 1, 6)).isEqualTo(Errors.STALE_MEMBER_EPOCH);
        assertThat(commit("c", second.memberEpoch(), 6)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
        assertThat(committed()).isEqualTo(5);
    }

    @Test
    void aMemberThatMissedAnAnswerIsToldAgainButOneThatIsFurtherBehindIsFenced() throws IOException {
        var first = beat(joining("a"));
        beat(joining("b"));
        var missed = beat(staying(first).setTopicPartitions(owning(0)));

        var again = beat(joining("a").setMemberEpoch(first.memberEpoch()).setTopicPartitions(owning(0)));

        assertThat(again.memberEpoch()).isEqualTo(missed.memberEpoch());
        assertThat(assigned(again)).containsExactly(0);
        assertThat(errorOf(staying(first).setTopicPartitions(owning(0, 1)))).isEqualTo(Errors.FENCED_MEMBER_EPOCH);
        assertThat(errorOf(staying(again).setMemberEpoch(99))).isEqualTo(Errors.FENCED_MEMBER_EPOCH);
    }

    @Test
    void aMemberThatDoesNotRevokeItsPartitionsIsRemoved() throws IOException {
        var clinging = beat(joining("a").setRebalanceTimeoutMs(200));
        beat(joining("b"));

        await().until(() -> errorOf(staying(clinging)) == Errors.UNKNOWN_MEMBER_ID);

        assertThat(assigned(beat(joining("b")))).containsExactly(0, 1);
    }

    @Test
    void aStaticMemberKeepsItsPartitionsWhileItIsAway() throws IOException {
        var old = beat(joining("a").setInstanceId("i"));
        assertThat(errorOf(joining("b").setInstanceId("i"))).isEqualTo(Errors.UNRELEASED_INSTANCE_ID);

        beat(staying(old).setInstanceId("i").setMemberEpoch(-2));
        var successor = beat(joining("b").setInstanceId("i"));

        assertThat(successor.memberEpoch()).isEqualTo(old.memberEpoch());
        assertThat(assigned(successor)).containsExactly(0, 1);
        assertThat(errorOf(staying(old).setInstanceId("i"))).isEqualTo(Errors.FENCED_INSTANCE_ID);
    }

    @Test
    void aNewTopicOrPartitionIsAssignedAtTheNextHeartbeat() throws IOException {
        var member = beat(joining("a").setSubscribedTopicNames(List.of()).setSubscribedTopicRegex(name + "-.*|__.*"));
        assertThat(assigned(member)).isEmpty();

        wire.create(newTopic(1).setName(name + "-new"));
        member = beat(staying(member));
        assertThat(assigned(member)).containsExactly(0);

        var growth = new CreatePartitionsRequestData().setTimeoutMs(30_000);
        growth.topics()
                .add(new CreatePartitionsTopic()
                        .setName(name + "-new")
                        .setCount(2)
                        .setAssignments(null));
        wire.call(growth, 3, CreatePartitionsResponseData.class);
        assertThat(assigned(beat(staying(member)))).containsExactly(0, 1);
    }

    @Test
    void badHeartbeatsAreRefused() throws IOException {
        assertThat(errorOf(joining(""))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a").setGroupId(""))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a").setSubscribedTopicNames(null))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a").setMemberEpoch(-2))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a").setServerAssignor("astrology"))).isEqualTo(Errors.UNSUPPORTED_ASSIGNOR);
        assertThat(errorOf(joining("a").setSubscribedTopicRegex("("))).isEqualTo(Errors.INVALID_REGULAR_EXPRESSION);
        for (int size = 0; size < MAX_GROUP_SIZE; size++) {
            assertThat(errorOf(joining("m" + size))).isEqualTo(Errors.NONE);
        }
        assertThat(errorOf(joining("a"))).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
    }

    @Test
    void aJoinWithOnlyItsSubscriptionIsToldToJoinAgainInFull() throws IOException {
        assertThat(errorOf(joining("a").setRebalanceTimeoutMs(-1).setTopicPartitions(null)))
                .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
        assertThat(errorOf(joining("a").setRebalanceTimeoutMs(-1))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a").setTopicPartitions(null))).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(errorOf(joining("a"))).isEqualTo(Errors.NONE);
    }

    private ConsumerGroupHeartbeatRequestData joining(String memberId) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(name)
                .setMemberId(memberId)
                .setRebalanceTimeoutMs(60_000)
                .setSubscribedTopicNames(List.of(topic.name()))
                .setTopicPartitions(List.of());
    }

    private ConsumerGroupHeartbeatRequestData staying(ConsumerGroupHeartbeatResponseData last) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(name)
                .setMemberId(last.memberId())
                .setMemberEpoch(last.memberEpoch());
    }

    private List<ConsumerGroupHeartbeatRequestData.TopicPartitions> owning(Integer... partitions) {
        return List.of(new ConsumerGroupHeartbeatRequestData.TopicPartitions()
                .setTopicId(topic.id())
                .setPartitions(List.of(partitions)));
    }

    private ConsumerGroupHeartbeatResponseData beat(ConsumerGroupHeartbeatRequestData request) throws IOException {
        var response = wire.call(request, 1, ConsumerGroupHeartbeatResponseData.class);
        assertThat(response.errorCode()).as(response.errorMessage()).isZero();
        return response;
    }

    private Errors errorOf(ConsumerGroupHeartbeatRequestData request) throws IOException {
        return Errors.forCode(
                wire.call(request, 1, ConsumerGroupHeartbeatResponseData.class).errorCode());
    }

    private static List<Integer> assigned(ConsumerGroupHeartbeatResponseData response) {
        return response.assignment().topicPartitions().stream()
                .flatMap(each -> each.partitions().stream())
                .toList();
    }
}
