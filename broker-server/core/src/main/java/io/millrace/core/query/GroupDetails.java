package io.millrace.core.query;

import io.millrace.common.Outcome;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.share.ShareGroupDescription;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.Place;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Describes one of this broker's groups, whatever its protocol. */
final class GroupDetails {
    private GroupDetails() {}

    static CompletableFuture<Outcome<GroupDetail>> of(
            String id, GroupCoordinator groups, MetadataCache metadata, Executor worker) {
        return groups.describe(id)
                .thenCombineAsync(
                        groups.fetch(id, MemberIdentity.NONE, null, false),
                        (group, offsets) -> group.flatMap(found -> offsets.map(committed -> describe(found, metadata)
                                .addAllOffsets(places(committed.values(), found, metadata.image()))
                                .build())),
                        worker);
    }

    private static GroupDetail.Builder describe(GroupDescription group, MetadataCache metadata) {
        ClusterImage image = metadata.image();
        GroupSummary summary = group.summary();
        var detail = GroupDetail.newBuilder().setState(summary.state().label()).setCoordinator(metadata.nodeId());
        if (group instanceof ConsumerGroupDescription consumers) {
            detail.setProtocol("consumer").setAssignor(consumers.assignor());
            for (ConsumerGroupDescription.Member each : consumers.members()) {
                MemberIdentity who = each.identity();
                detail.addMembers(member(who.memberId(), who.instanceId(), each.client(), each.assigned(), image));
            }
        } else if (group instanceof ShareGroupDescription share) {
            detail.setProtocol(summary.type().name()).setAssignor(ShareGroupDescription.ASSIGNOR);
            share.members()
                    .forEach(each -> detail.addMembers(member(each.id(), null, each.client(), each.assigned(), image)));
        } else if (group instanceof ClassicGroupDescription classic) {
            detail.setProtocol("classic").setAssignor(classic.protocol());
            for (ClassicGroupDescription.Member each : classic.members()) {
                Set<PartitionId> assigned = summary.protocolType().equals("consumer") ? each.assigned(image) : Set.of();
                detail.addMembers(member(each.memberId(), each.instanceId(), each.client(), assigned, image));
            }
        }
        return detail;
    }

    /** The partitions of all its members. */
    static List<Place> assignedIn(GroupDescription group, MetadataCache metadata) {
        return describe(group, metadata).getMembersList().stream()
                .flatMap(member -> member.getAssignedList().stream())
                .toList();
    }

    private static GroupDetail.Member member(
            String id, @Nullable String instanceId, ClientInfo client, Set<PartitionId> assigned, ClusterImage image) {
        var member = GroupDetail.Member.newBuilder()
                .setId(id)
                .setInstanceId(Objects.requireNonNullElse(instanceId, ""))
                .setClientId(client.id())
                .setHost(client.host());
        for (PartitionId partition : assigned) {
            Topic topic = image.topic(partition.topicId());
            if (topic != null) {
                member.addAssignedBuilder().setTopic(topic.name()).setPartition(partition.index());
            }
        }
        return member.build();
    }

    private static List<Place> places(
            Collection<Outcome<CommittedOffset>> offsets, GroupDescription group, ClusterImage image) {
        List<CommittedOffset> committed =
                offsets.stream().filter(Outcome::isOk).map(Outcome::value).toList();
        return GroupPosition.allOf(committed, group, image).stream()
                .map(GroupPosition::toPlace)
                .toList();
    }
}
