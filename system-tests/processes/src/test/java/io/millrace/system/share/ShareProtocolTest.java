package io.millrace.system.share;

import static io.millrace.system.share.RawShareMember.ACCEPT;
import static io.millrace.system.share.RawShareMember.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.system.share.RawShareMember.Delivery;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sessions, membership and administration of share groups, and what is refused. */
class ShareProtocolTest extends OneBrokerQueues {

    @Test
    void aStaleSessionOrEpochIsRefusedAndChangesNothing() throws Exception {
        String name = queue();
        queues.write(name, 1);
        RawShareMember member = member(name);

        assertThat(member.acknowledge(0, 0, ACCEPT)).isEqualTo(Errors.INVALID_SHARE_SESSION_EPOCH);
        assertThat(member.acknowledge(0, 0, ACCEPT)).isEqualTo(Errors.SHARE_SESSION_NOT_FOUND);
        member.sessionEpoch = 0;
        member.take(1);
        member.sessionEpoch = 7;
        assertThat(member.acknowledge(0, 0, RELEASE)).isEqualTo(Errors.INVALID_SHARE_SESSION_EPOCH);
        assertThat(member.send(member.request(1, 0)).errorCode()).isEqualTo(Errors.INVALID_SHARE_SESSION_EPOCH.code());
        member.sessionEpoch = 1;
        member.settle(0, 0, ACCEPT);
    }

    @Test
    void acknowledgementsThatAreMalformedOrReachTooFarChangeNothing() throws Exception {
        String name = queue();
        queues.write(name, 4);
        RawShareMember member = member(name);
        member.takeExactly(2);
        member(name).takeExactly(1);

        assertThat(member.acknowledge(0, 2, ACCEPT)).as("another's").isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(member.acknowledge(3, 3, ACCEPT)).as("not delivered").isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(member.acknowledge(0, Long.MAX_VALUE, ACCEPT)).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(member.acknowledge(1, 0, ACCEPT)).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(member.acknowledge(0, 1, ACCEPT, ACCEPT, ACCEPT)).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(member.acknowledge(0, 1, ACCEPT, (byte) 9)).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(member.acknowledge(0, 1)).isEqualTo(Errors.INVALID_REQUEST);
        assertThat(queues.progress(name)).containsExactly(0L, 4L);
        member.settle(0, 1, ACCEPT);
    }

    @Test
    void closingASessionSettlesWhatItNamesAndReleasesTheRest() throws Exception {
        String name = queue("share.record.lock.duration.ms=60000");
        queues.write(name, 2);
        RawShareMember member = member(name);
        member.takeExactly(2);

        member.sessionEpoch = -1;
        member.settle(0, 0, ACCEPT);
        assertThat(member(name).take(10)).containsExactly(new Delivery(1, 2));
    }

    @Test
    void aMemberIsToldOfNewPartitionsAndFencedInAnotherEpoch() throws Exception {
        String name = queue();
        RawShareMember member = member(name);
        int epoch = member.heartbeat(0, List.of(name, "missing")).memberEpoch();
        assertThat(member.heartbeat(epoch, null).assignment()).isNull();

        clients.admin
                .createPartitions(Map.of(name, NewPartitions.increaseTo(3)))
                .all()
                .get();
        await().untilAsserted(() -> assertThat(member.heartbeat(epoch, null)
                        .assignment()
                        .topicPartitions()
                        .get(0)
                        .partitions())
                .containsExactly(0, 1, 2));
        assertThat(member.heartbeat(epoch + 5, null).errorCode()).isEqualTo(Errors.FENCED_MEMBER_EPOCH.code());
        assertThat(member.heartbeat(0, List.of()).errorCode()).isEqualTo(Errors.INVALID_REQUEST.code());
        assertThat(member.heartbeat(-1, null).memberEpoch()).isEqualTo(-1);
        assertThat(member.heartbeat(epoch + 1, null).errorCode()).isEqualTo(Errors.UNKNOWN_MEMBER_ID.code());
    }

    @Test
    void offsetsAreResetAndDeletedOnlyWithoutMembersAndTheLeaderFollows() throws Exception {
        String name = queue();
        var partition = new TopicPartition(name, 0);
        queues.write(name, 3);
        RawShareMember first = member(name);
        first.takeExactly(3);
        first.settle(0, 2, ACCEPT);
        var group = clients.admin.describeShareGroups(List.of(name)).all().get().get(name);
        assertThat(group.groupState()).isEqualTo(GroupState.STABLE);
        assertThat(group.members())
                .singleElement()
                .satisfies(member ->
                        assertThat(member.assignment().topicPartitions()).containsExactly(partition));
        assertThatThrownBy(clients.admin
                        .alterShareGroupOffsets(name, Map.of(partition, 1L))
                        .all()::get)
                .hasCauseInstanceOf(GroupNotEmptyException.class);
        assertThatThrownBy(clients.admin
                        .deleteShareGroupOffsets(name, Set.of(name))
                        .all()::get)
                .hasCauseInstanceOf(GroupNotEmptyException.class);
        assertThatThrownBy(clients.admin.deleteShareGroups(List.of(name)).all()::get)
                .hasCauseInstanceOf(GroupNotEmptyException.class);

        first.heartbeat(-1, null);
        clients.admin.alterShareGroupOffsets(name, Map.of(partition, 1L)).all().get();
        assertThat(queues.progress(name)).containsExactly(1L, 2L);
        RawShareMember second = member(name);
        assertThat(second.takeExactly(2)).containsExactly(new Delivery(1, 1), new Delivery(2, 1));

        second.heartbeat(-1, null);
        clients.admin.deleteShareGroupOffsets(name, Set.of(name)).all().get();
        assertThat(queues.offsets(name)).isEmpty();
        RawShareMember third = member(name);
        assertThat(offsets(third.takeExactly(3))).containsExactly(0L, 1L, 2L);

        third.heartbeat(-1, null);
        assertThat(clients.admin
                        .listGroups(ListGroupsOptions.forShareGroups())
                        .all()
                        .get())
                .anyMatch(
                        listed -> listed.groupId().equals(name) && listed.type().equals(Optional.of(GroupType.SHARE)));
        clients.admin.deleteShareGroups(List.of(name)).all().get();
        assertThatThrownBy(clients.admin.describeShareGroups(List.of(name)).all()::get)
                .hasCauseInstanceOf(GroupIdNotFoundException.class);
    }

    @Test
    void aDeletedTopicTakesItsOffsetsAlong() throws Exception {
        String name = queue();
        queues.write(name, 1);
        member(name).take(1);

        clients.admin.deleteTopics(List.of(name)).all().get();
        await().until(() ->
                CLUSTER.broker(1).shares().groups().offsets(name).join().value().isEmpty());
    }

    @Test
    void anIdWithOffsetsKeepsItsTypeOfGroup() throws Exception {
        String name = queue();
        var offsets = Map.of(new TopicPartition(name, 0), new OffsetAndMetadata(0));
        RawShareMember member = member(name);
        member.heartbeat(-1, null);
        clients.admin
                .alterShareGroupOffsets(name, Map.of(new TopicPartition(name, 0), 0L))
                .all()
                .get();
        clients.admin
                .alterConsumerGroupOffsets(name + "-consumers", offsets)
                .all()
                .get();

        var consumer = new ConsumerGroupHeartbeatRequestData()
                .setGroupId(name)
                .setMemberId("m")
                .setRebalanceTimeoutMs(1000)
                .setSubscribedTopicNames(List.of(name))
                .setTopicPartitions(List.of());
        assertThat(member.wire
                        .call(consumer, 1, ConsumerGroupHeartbeatResponseData.class)
                        .errorCode())
                .isEqualTo(Errors.GROUP_ID_NOT_FOUND.code());
        assertThatThrownBy(
                        clients.admin.alterConsumerGroupOffsets(name, offsets).all()::get)
                .hasCauseInstanceOf(GroupIdNotFoundException.class);
        var sharer = new ShareGroupHeartbeatRequestData()
                .setGroupId(name + "-consumers")
                .setMemberId("m")
                .setSubscribedTopicNames(List.of(name));
        assertThat(member.wire
                        .call(sharer, 1, ShareGroupHeartbeatResponseData.class)
                        .errorMessage())
                .endsWith("is not a share group.");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "share.auto.offset.reset=none",
                "share.auto.offset.reset=by_duration:-PT1H",
                "share.auto.offset.reset=by_duration:soon",
                "share.delivery.count.limit=11",
                "share.delivery.delay.ms=-1",
                "errors.deadletterqueue.topic.name=dlq/mail",
                "share.retry.backoff.ms=900001",
                "errors.deadletterqueue.topic.name=__consumer_offsets"
            })
    void aBadSettingIsRefusedByName(String setting) {
        assertThatThrownBy(() -> queues.configure("configured", setting))
                .hasCauseInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining(setting.substring(0, setting.indexOf('=')));
    }
}
