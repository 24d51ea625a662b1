package io.millrace.core.authorized;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncRequest;
import io.millrace.core.groups.classic.SyncResult;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.share.ShareGroupDescription;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Membership and administration of the groups that this broker coordinates. See {@link GroupCoordinator}. */
public final class AuthorizedGroups {
    private final MetadataCache metadata;
    private final GroupCoordinator groups;

    public AuthorizedGroups(MetadataCache metadata, GroupCoordinator groups) {
        this.metadata = metadata;
        this.groups = groups;
    }

    public CompletableFuture<Outcome<Integer>> findCoordinator(Permissions permissions, String groupId) {
        return permissions.toDescribeGroup(groupId).then(() -> groups.findCoordinator(groupId));
    }

    public CompletableFuture<Outcome<JoinResult>> join(Permissions permissions, String groupId, JoinRequest request) {
        return permissions.toUseGroup(groupId).then(() -> groups.join(groupId, request));
    }

    public CompletableFuture<Outcome<SyncResult>> sync(Permissions permissions, String groupId, SyncRequest request) {
        return permissions.toUseGroup(groupId).then(() -> groups.sync(groupId, request));
    }

    public CompletableFuture<Outcome<Done>> heartbeat(Permissions permissions, String groupId, MemberIdentity member) {
        return permissions.toUseGroup(groupId).then(() -> groups.heartbeat(groupId, member));
    }

    public CompletableFuture<Outcome<List<ErrorCode>>> leave(
            Permissions permissions, String groupId, List<MemberIdentity> leavers) {
        CompletableFuture<Outcome<List<ErrorCode>>> left =
                permissions.toUseGroup(groupId).then(() -> groups.leave(groupId, leavers));
        // A member that leaves gives its member id. An operator names a static member by its instance id alone.
        if (leavers.stream().noneMatch(leaver -> leaver.memberId().isEmpty() && leaver.instanceId() != null)) {
            return left;
        }
        AuditEvent event = permissions
                .audit("RemoveMembers", "group", groupId)
                .with(line -> line.addList(
                        "members",
                        leavers,
                        (leaver, item) -> item.add("instance_id", requireNonNullElse(leaver.instanceId(), ""))));
        return event.record(
                left,
                errors -> event.record(
                        errors.isEmpty() || errors.contains(ErrorCode.NONE) ? ErrorCode.NONE : errors.get(0)));
    }

    /** Sets the heartbeat's caller, so that a subscription pattern matches only topics that the caller may describe. */
    public CompletableFuture<Outcome<HeartbeatResult>> heartbeat(
            Permissions permissions, String groupId, ConsumerHeartbeat heartbeat) {
        return permissions
                .toJoin(groupId, requireNonNullElse(heartbeat.topics(), Set.of()))
                .then(() -> groups.heartbeat(groupId, heartbeat.withCaller(permissions.limitedCaller())));
    }

    public CompletableFuture<Outcome<HeartbeatResult>> heartbeat(
            Permissions permissions, String groupId, ShareHeartbeat heartbeat) {
        return permissions
                .toJoin(groupId, requireNonNullElse(heartbeat.topics(), Set.of()))
                .then(() -> new ShareGroupCoordinator(groups).heartbeat(groupId, heartbeat));
    }

    public CompletableFuture<Outcome<List<GroupSummary>>> list(Permissions permissions) {
        return groups.list()
                .thenApply(outcome -> outcome.map(all -> all.stream()
                        .filter(group -> permissions.seesGroup(group.id()))
                        .toList()));
    }

    public CompletableFuture<Outcome<ClassicGroupDescription>> describeClassic(
            Permissions permissions, String groupId) {
        return describe(permissions, groupId, ClassicGroupDescription.class);
    }

    /** As in Kafka, the whole group is refused if it has a partition of a topic that the caller may not describe. */
    public CompletableFuture<Outcome<ConsumerGroupDescription>> describeConsumer(
            Permissions permissions, String groupId) {
        return describe(permissions, groupId, ConsumerGroupDescription.class)
                .thenApply(outcome -> outcome.flatMap(group -> checkSees(
                                permissions,
                                group.members().stream()
                                        .flatMap(member ->
                                                Stream.concat(member.assigned().stream(), member.target().stream()))))
                        .and(outcome));
    }

    /** The same for a share group. */
    public CompletableFuture<Outcome<ShareGroupDescription>> describeShare(Permissions permissions, String groupId) {
        return describe(permissions, groupId, ShareGroupDescription.class)
                .thenApply(outcome -> outcome.flatMap(group -> checkSees(
                                permissions, group.members().stream().flatMap(member -> member.assigned().stream())))
                        .and(outcome));
    }

    public CompletableFuture<Outcome<Done>> delete(Permissions permissions, String groupId) {
        return DataAudit.deleteGroup(permissions.source(), groupId)
                .record(permissions.toDeleteGroup(groupId).then(() -> groups.delete(groupId)));
    }

    /** The bit field of KIP-430. */
    public int authorizedOperations(Permissions permissions, String groupId) {
        return permissions.operationsOn(ResourceType.GROUP, groupId);
    }

    private <D> CompletableFuture<Outcome<D>> describe(Permissions permissions, String groupId, Class<D> type) {
        return permissions
                .toDescribeGroup(groupId)
                .then(() -> groups.describe(groupId))
                .thenApply(outcome -> outcome.flatMap(group -> type.isInstance(group)
                        ? Outcome.ok(type.cast(group))
                        : Outcome.refused(
                                ErrorCode.GROUP_ID_NOT_FOUND,
                                "The group is a " + group.summary().type() + " group.")));
    }

    private Outcome<Done> checkSees(Permissions permissions, Stream<PartitionId> partitions) {
        ClusterImage image = metadata.image();
        boolean seesAll = partitions
                .map(PartitionId::topicId)
                .distinct()
                .flatMap(id -> Stream.ofNullable(image.topic(id)))
                .allMatch(topic -> permissions.seesTopic(topic.name()));
        return seesAll
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        "The group reads a topic that the caller may not describe.");
    }
}
