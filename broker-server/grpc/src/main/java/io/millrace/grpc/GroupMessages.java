package io.millrace.grpc;

import io.millrace.core.BrokerCore;
import io.millrace.core.groups.Client;
import io.millrace.core.groups.CommittedOffset;
import io.millrace.core.groups.ConsumerHeartbeat;
import io.millrace.core.groups.GroupDescription;
import io.millrace.core.groups.GroupSummary;
import io.millrace.core.groups.Membership;
import io.millrace.core.groups.OffsetCommit;
import io.millrace.core.groups.Standing;
import io.millrace.core.security.Caller;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.grpc.wire.PeerStanding;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupState;
import io.millrace.v1.Member;
import io.millrace.v1.MemberDescription;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Groups and offsets, to and from the group service's messages. */
final class GroupMessages {
    private static final int NO_LEADER_EPOCH = -1;

    private GroupMessages() {}

    static Membership decode(Member member) {
        return new Membership(member.getMemberId(), nullIfEmpty(member.getInstanceId()), member.getEpoch());
    }

    static ConsumerHeartbeat decode(PeerHeartbeat beat) {
        return new ConsumerHeartbeat(
                new Membership(beat.getMemberId(), nullIfEmpty(beat.getInstanceId()), beat.getEpoch()),
                new Client(beat.getClientId(), beat.getClientHost()),
                /* rack= */ null,
                beat.getRebalanceTimeoutMs(),
                Set.copyOf(beat.getTopicsList()),
                beat.getPattern(),
                nullIfEmpty(beat.getAssignor()),
                beat.getOwnedList().stream().map(PeerMessages::decode).collect(Collectors.toSet()),
                beat.getReader().isEmpty()
                        ? null
                        : new Caller(beat.getReader(), beat.getClientHost().substring("/".length())));
    }

    static Map<TopicPartition, OffsetCommit> decode(List<GroupOffset> offsets) {
        var commits = new LinkedHashMap<TopicPartition, OffsetCommit>();
        for (GroupOffset each : offsets) {
            int leaderEpoch = each.hasLeaderEpoch() ? each.getLeaderEpoch() : NO_LEADER_EPOCH;
            commits.put(
                    PartitionMessages.decode(each),
                    new OffsetCommit(each.getOffset(), leaderEpoch, each.getMetadata()));
        }
        return commits;
    }

    static PeerStanding encode(Standing standing) {
        var encoded = PeerStanding.newBuilder()
                .setEpoch(standing.epoch())
                .setHeartbeatIntervalMs(standing.heartbeatIntervalMs());
        if (standing.assignment() != null) {
            standing.assignment().forEach(partition -> encoded.addAssignment(PeerMessages.encode(partition)));
        }
        return encoded.build();
    }

    static GroupOffset encode(CommittedOffset committed) {
        var offset = GroupOffset.newBuilder()
                .setTopic(committed.topic())
                .setPartition(committed.partition())
                .setOffset(committed.offset())
                .setMetadata(committed.metadata());
        if (committed.leaderEpoch() >= 0) {
            offset.setLeaderEpoch(committed.leaderEpoch());
        }
        return offset.build();
    }

    static GroupListing listing(GroupSummary group, int coordinatorId) {
        return GroupListing.newBuilder()
                .setGroupId(group.id())
                .setState(GroupState.valueOf("GROUP_STATE_" + group.state().name()))
                .setClassic(group.isClassic())
                .setProtocolType(group.protocolType())
                .setCoordinatorId(coordinatorId)
                .build();
    }

    static DescribeGroupResponse description(GroupDescription group, BrokerCore coordinator) {
        ClusterImage image = coordinator.image();
        var reply = DescribeGroupResponse.newBuilder().setGroup(listing(group.summary(), coordinator.nodeId()));
        if (group instanceof GroupDescription.Consumers consumers) {
            reply.setEpoch(consumers.epoch()).setAssignor(consumers.assignor());
            consumers.members().forEach(member -> reply.addMembers(description(member, image)));
        } else if (group instanceof GroupDescription.Classic classic) {
            boolean areConsumers = group.summary().protocolType().equals("consumer");
            reply.setAssignor(classic.protocol());
            for (GroupDescription.ClassicEntry member : classic.members()) {
                reply.addMembers(description(new Membership(member.memberId(), member.instanceId(), 0), member.client())
                        .setClassic(true)
                        .addAllAssigned(
                                PartitionMessages.sorted(areConsumers ? member.assigned(image) : Set.of(), image)));
            }
        }
        return reply.build();
    }

    private static MemberDescription.Builder description(GroupDescription.ConsumerEntry member, ClusterImage image) {
        return description(member.membership(), member.client())
                .addAllAssigned(PartitionMessages.sorted(member.assigned(), image))
                .addAllTarget(PartitionMessages.sorted(member.target(), image))
                .addAllTopics(new TreeSet<>(member.subscription().topics()))
                .setPattern(member.subscription().pattern())
                .setClassic(member.speaksClassic());
    }

    private static MemberDescription.Builder description(Membership membership, Client client) {
        var member = Member.newBuilder()
                .setMemberId(membership.memberId())
                .setInstanceId(Objects.requireNonNullElse(membership.instanceId(), ""))
                .setEpoch(membership.generation());
        return MemberDescription.newBuilder()
                .setMember(member)
                .setClientId(client.id())
                .setClientHost(client.host());
    }

    private static @Nullable String nullIfEmpty(String text) {
        return text.isEmpty() ? null : text;
    }
}
