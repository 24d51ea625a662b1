package io.millrace.core.routing.v1;

import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.groups.share.ShareGroupDescription;
import io.millrace.core.groups.share.ShareGroups;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.security.Caller;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupState;
import io.millrace.v1.Member;
import io.millrace.v1.MemberDescription;
import io.millrace.v1.PartitionName;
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

    static MemberIdentity decode(Member member) {
        return new MemberIdentity(member.getMemberId(), nullIfEmpty(member.getInstanceId()), member.getEpoch());
    }

    static ConsumerHeartbeat decode(PeerHeartbeat heartbeat) {
        return new ConsumerHeartbeat(
                new MemberIdentity(
                        heartbeat.getMemberId(), nullIfEmpty(heartbeat.getInstanceId()), heartbeat.getEpoch()),
                new ClientInfo(heartbeat.getClientId(), heartbeat.getClientHost()),
                /* rack= */ null,
                heartbeat.getRebalanceTimeoutMs(),
                Set.copyOf(heartbeat.getTopicsList()),
                heartbeat.getPattern(),
                nullIfEmpty(heartbeat.getAssignor()),
                heartbeat.getOwnedList().stream().map(PeerMessages::decode).collect(Collectors.toSet()),
                heartbeat.getReader().isEmpty()
                        ? null
                        : new Caller(
                                heartbeat.getReader(), heartbeat.getClientHost().substring("/".length())));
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
                .setClassic(group.type().equals(ClassicGroups.TYPE))
                .setShare(group.type().equals(ShareGroups.TYPE))
                .setProtocolType(group.protocolType())
                .setCoordinatorId(coordinatorId)
                .build();
    }

    static DescribeGroupResponse description(GroupDescription group, MetadataCache coordinator) {
        ClusterImage image = coordinator.image();
        var response = DescribeGroupResponse.newBuilder().setGroup(listing(group.summary(), coordinator.nodeId()));
        if (group instanceof ConsumerGroupDescription consumers) {
            response.setEpoch(consumers.epoch()).setAssignor(consumers.assignor());
            consumers.members().forEach(member -> response.addMembers(description(member, image)));
        } else if (group instanceof ShareGroupDescription share) {
            response.setEpoch(share.epoch()).setAssignor(ShareGroupDescription.ASSIGNOR);
            share.members().forEach(member -> response.addMembers(description(member, image)));
        } else if (group instanceof ClassicGroupDescription classic) {
            boolean areConsumers = group.summary().protocolType().equals("consumer");
            response.setAssignor(classic.protocol());
            for (ClassicGroupDescription.Member member : classic.members()) {
                response.addMembers(
                        description(new MemberIdentity(member.memberId(), member.instanceId(), 0), member.client())
                                .setClassic(true)
                                .addAllAssigned(PartitionMessages.sorted(
                                        areConsumers ? member.assigned(image) : Set.of(), image)));
            }
        }
        return response.build();
    }

    private static MemberDescription.Builder description(ConsumerGroupDescription.Member member, ClusterImage image) {
        return description(member.identity(), member.client())
                .addAllAssigned(PartitionMessages.sorted(member.assigned(), image))
                .addAllTarget(PartitionMessages.sorted(member.target(), image))
                .addAllTopics(new TreeSet<>(member.subscription().topics()))
                .setPattern(member.subscription().pattern())
                .setClassic(member.usesClassicProtocol());
    }

    /** A share group's member takes its target at once. */
    private static MemberDescription.Builder description(ShareGroupDescription.Member member, ClusterImage image) {
        List<PartitionName> assigned = PartitionMessages.sorted(member.assigned(), image);
        return description(new MemberIdentity(member.id(), null, member.epoch()), member.client())
                .addAllAssigned(assigned)
                .addAllTarget(assigned)
                .addAllTopics(new TreeSet<>(member.topics()));
    }

    private static MemberDescription.Builder description(MemberIdentity identity, ClientInfo client) {
        var member = Member.newBuilder()
                .setMemberId(identity.memberId())
                .setInstanceId(Objects.requireNonNullElse(identity.instanceId(), ""))
                .setEpoch(identity.generation());
        return MemberDescription.newBuilder()
                .setMember(member)
                .setClientId(client.id())
                .setClientHost(client.host());
    }

    private static @Nullable String nullIfEmpty(String text) {
        return text.isEmpty() ? null : text;
    }
}
