package io.millrace.core.groups.consumer;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.classic.ClassicGroupProtocol;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.classic.ClassicMemberHost;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import io.millrace.core.settings.GroupConfig;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A consumer group (KIP-848). The group epoch rises with every change of members, subscriptions or target assignment.
 */
final class ConsumerGroup implements ClassicMemberHost {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerGroup.class);

    /** For a member that waits for another member to revoke a partition. */
    private static final int EAGER_HEARTBEAT_INTERVAL_MS = 500;

    private final String id;
    private final GroupTable groups;
    private final CoordinatorLog log;
    private final NodeConfig config;
    private final ConsumerMembers members = new ConsumerMembers();
    private final TargetAssignment targets;
    private int epoch;
    private long emptySinceMs;

    /** Whether the next heartbeat must bump the group epoch. */
    private boolean needsNewEpoch;

    private boolean isUnsaved;

    ConsumerGroup(String id, GroupTable groups) {
        this.id = id;
        this.groups = groups;
        this.log = groups.log();
        this.config = groups.config();
        this.targets = new TargetAssignment(
                members, log, config.get(GroupSettings.CONSUMER_ASSIGNORS).get(0), groups.authorizer());
        this.emptySinceMs = log.timeMs();
    }

    void replay(StoredConsumerGroup stored) {
        epoch = stored.getEpoch();
        emptySinceMs = stored.getEmptySinceMs();
    }

    void replay(String memberId, @Nullable StoredConsumer stored) {
        members.replay(
                memberId,
                stored == null ? null : newMember(memberId, MemberMetadata.of(stored), CurrentAssignment.of(stored)));
    }

    /** Repairs records that contradict each other, since a broken invariant would stop every broker that loads them. */
    @Override
    public void onLoaded() {
        if (!members.index()) {
            LOG.warn("The records of group {} give a partition to two members; the first keeps it", Text.quote(id));
        }
        for (ConsumerMember member : members.all()) {
            if (member.assignment().epoch() > epoch) {
                epoch = member.assignment().epoch();
                isUnsaved = true;
            }
            renewSession(member);
        }
    }

    @Override
    public void onTopicsChanged() {
        targets.onTopicsChanged();
    }

    /** Downgrades the group once only classic members are left. */
    @Override
    public Outcome<ClassicGroupProtocol> classicProtocol() {
        if (isEmpty()) {
            return Group.unknownMember();
        }
        ClassicMemberAdapter adapter = classicMembers();
        return Outcome.ok(adapter.asClassic()
                .map(snapshot -> ClassicGroups.downgrade(groups, id, snapshot))
                .orElse(adapter));
    }

    ClassicMemberAdapter classicMembers() {
        return new ClassicMemberAdapter(this, members, log);
    }

    Outcome<HeartbeatResult> heartbeat(ConsumerHeartbeat heartbeat) {
        if (heartbeat.epoch() < ConsumerHeartbeat.JOINING) {
            return members.find(heartbeat.member()).map(member -> leave(member, heartbeat.epoch()));
        }
        Outcome<ConsumerMember> member = heartbeat.epoch() == ConsumerHeartbeat.JOINING
                ? join(heartbeat.member().memberId(), MemberMetadata.of(heartbeat))
                : current(heartbeat)
                        .flatMap(known -> update(known, known.metadata().updatedBy(heartbeat)));
        return member.flatMap(known -> {
            boolean moved = reconcile(known, heartbeat.owned());
            Outcome<Done> room = targets.room();
            // There is no memory for a new assignment. Members with partitions keep them; one without is refused, or it
            // would wait for partitions with no error.
            if (!room.isOk() && known.assignment().held().isEmpty()) {
                remove(known);
                return room.refusal();
            }
            return Outcome.ok(resultFor(known, moved || heartbeat.isFullRequest()));
        });
    }

    /** Adds a member, or lets one rejoin. A static member replaces the one that had its instance id. */
    Outcome<ConsumerMember> join(String memberId, MemberMetadata metadata) {
        ConsumerMember same = members.byId(memberId);
        if (same != null) {
            return Objects.equals(same.metadata().instanceId(), metadata.instanceId())
                    ? update(same, metadata)
                    : Group.fencedInstance();
        }
        ConsumerMember old = members.byInstance(metadata.instanceId());
        // A classic member cannot leave temporarily, so its instance id is taken over by fencing it.
        if (old != null
                && old.assignment().epoch() != ConsumerHeartbeat.STATIC_LEAVING
                && !old.usesClassicProtocol()
                && metadata.classicJoin() == null) {
            return Outcome.refused(ErrorCode.UNRELEASED_INSTANCE_ID, "Another member still has this instance id.");
        }
        Outcome<Done> room = checkRoom(memberId, metadata, old);
        if (!room.isOk()) {
            return room.refusal();
        }
        if (old != null) {
            members.remove(old);
        }
        if (old == null || !old.metadata().subscription().equals(metadata.subscription())) {
            onMembersChanged();
        }
        ConsumerMember member = newMember(memberId, metadata, old == null ? new CurrentAssignment() : old.assignment());
        members.add(member);
        return Outcome.ok(member);
    }

    /** Moves the member one step towards its target assignment. Returns whether its assignment or epoch changed. */
    boolean reconcile(ConsumerMember member, @Nullable Set<PartitionId> owned) {
        updateTargets();
        boolean moved = member.assignment().reconcile(epoch, owned, members.owners());
        if (moved) {
            member.onProgress();
            members.markUnsaved(member);
        }
        renewSession(member);
        save();
        return moved;
    }

    /** Handles the heartbeat of a classic member, which can reconcile only by rejoining. Returns whether it should. */
    boolean mustRejoin(ConsumerMember classicMember) {
        updateTargets();
        save();
        boolean mustReconcile = classicMember.assignment().canReconcile(epoch, members.owners());
        classicMember.renewSession(groupConfig().sessionTimeoutMs(), mustReconcile);
        return mustReconcile;
    }

    /** Continues from a classic group's generation. The records are written with the next change. */
    void upgradeFrom(int generation, List<ConsumerMember> classicMembers) {
        epoch = generation;
        classicMembers.forEach(members::add);
        classicMembers.forEach(this::renewSession);
        onMembersChanged();
        isUnsaved = true;
    }

    /** A member with a stale epoch might fetch the offsets of partitions that it has lost, and consume them. */
    @Override
    public Outcome<Done> checkFetch(MemberIdentity reader) {
        return reader.isNone()
                ? Done.OK
                : members.find(reader)
                        .flatMap(member -> member.assignment().epoch() == reader.generation() ? Done.OK : stale());
    }

    @Override
    public Outcome<Done> checkCommit(
            MemberIdentity committer, boolean inTransaction, Collection<PartitionId> partitions) {
        if ((committer.generation() < 0 && isEmpty()) || (committer.isNone() && inTransaction)) {
            return Done.OK;
        }
        return members.find(committer).flatMap(member -> {
            if (member.assignment().mayCommit(committer.generation(), partitions)) {
                return Done.OK;
            }
            return member.usesClassicProtocol()
                    ? ClassicGroupProtocol.illegalGeneration(member.assignment().epoch())
                    : stale();
        });
    }

    @Override
    public boolean isEmpty() {
        return members.all().isEmpty();
    }

    @Override
    public long emptySinceMs() {
        return emptySinceMs;
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return targets.subscribedTopics(log.image())
                .map(topics -> topics.stream().map(Topic::name).collect(Collectors.toSet()));
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(id, ConsumerGroups.TYPE, GroupSummary.CONSUMER_PROTOCOL_TYPE, state());
    }

    @Override
    public GroupDescription describe() {
        return new ConsumerGroupDescription(
                summary(),
                epoch,
                targets.assignor(),
                members.all().stream().map(ConsumerMember::describe).toList());
    }

    @Override
    public List<CoordinatorRecord> close() {
        members.close();
        targets.clear();
        var records = new ArrayList<>(members.takeUnsaved(id));
        records.add(CoordinatorRecord.tombstone(ConsumerGroupRecords.groupKey(id)));
        return records;
    }

    private GroupState state() {
        if (isEmpty() || needsNewEpoch) {
            return isEmpty() ? GroupState.EMPTY : GroupState.ASSIGNING;
        }
        return members.all().stream().allMatch(member -> member.assignment().isStableIn(epoch))
                ? GroupState.STABLE
                : GroupState.RECONCILING;
    }

    private Outcome<ConsumerMember> current(ConsumerHeartbeat heartbeat) {
        return members.find(heartbeat.member())
                .flatMap(member -> member.assignment().accepts(heartbeat.epoch(), heartbeat.owned())
                        ? Outcome.ok(member)
                        : Outcome.refused(
                                ErrorCode.FENCED_MEMBER_EPOCH,
                                "The member is in epoch " + member.assignment().epoch() + ", not " + heartbeat.epoch()
                                        + "; revoke all partitions and rejoin."));
    }

    private Outcome<ConsumerMember> update(ConsumerMember member, MemberMetadata metadata) {
        if (!metadata.equals(member.metadata())) {
            Outcome<Done> room = checkRoom(member.id(), metadata, member);
            if (!room.isOk()) {
                return room.refusal();
            }
            if (!metadata.subscription().equals(member.metadata().subscription())) {
                onMembersChanged();
            }
            member.update(metadata);
            members.markUnsaved(member);
        }
        return Outcome.ok(member);
    }

    private Outcome<Done> checkRoom(String memberId, MemberMetadata metadata, @Nullable ConsumerMember replaced) {
        long moreBytes = metadata.heapBytes()
                + (replaced == null
                        ? CoordinatorMemory.sizeOf(memberId)
                        : -replaced.metadata().heapBytes());
        return members.hasRoomFor(metadata, replaced, maxMembers())
                ? Group.checkGrowth(log, moreBytes)
                : Group.full(maxMembers());
    }

    private void updateTargets() {
        if (targets.update(log.image()) || needsNewEpoch) {
            if (LOG.isDebugEnabled()) {
                LOG.debug(
                        "Group {} rebalances, since its {} have changed",
                        Text.quote(id),
                        needsNewEpoch ? "members or their subscriptions" : "topics");
            }
            needsNewEpoch = false;
            isUnsaved = true;
            // An overflow would make the members' epochs fall.
            epoch = Math.max(epoch, epoch + 1);
            LOG.info(
                    "Group {} is in epoch {}, with {} member(s)",
                    Text.quote(id),
                    epoch,
                    members.all().size());
        }
    }

    private HeartbeatResult resultFor(ConsumerMember member, boolean withAssignment) {
        CurrentAssignment assignment = member.assignment();
        int intervalMs = groupConfig().heartbeatIntervalMs();
        return new HeartbeatResult(
                member.id(),
                assignment.epoch(),
                assignment.isStableIn(epoch) && !targets.isPending()
                        ? intervalMs
                        : Math.min(intervalMs, EAGER_HEARTBEAT_INTERVAL_MS),
                withAssignment ? assignment.assigned() : null);
    }

    private HeartbeatResult leave(ConsumerMember member, int leavingEpoch) {
        if (leavingEpoch == ConsumerHeartbeat.STATIC_LEAVING) {
            member.assignment().leaveTemporarily(members.owners());
            renewSession(member);
            members.markUnsaved(member);
            save();
        } else {
            remove(member);
        }
        return new HeartbeatResult(member.id(), leavingEpoch, 0, null);
    }

    private void fence(ConsumerMember member, String reason) {
        LOG.info("Removing member {} of group {}: {}", Text.quote(member.id()), Text.quote(id), reason);
        remove(member);
    }

    void remove(ConsumerMember member) {
        members.remove(member);
        onMembersChanged();
        emptySinceMs = log.timeMs();
        if (isEmpty()) {
            isUnsaved = true;
            targets.clear();
        }
        save();
    }

    private void onMembersChanged() {
        needsNewEpoch = true;
        targets.onMembersChanged();
    }

    /** The group's record goes first, so that no member is stored with a later epoch than its group. */
    private void save() {
        var records = new ArrayList<CoordinatorRecord>();
        if (isUnsaved) {
            isUnsaved = false;
            var stored = StoredConsumerGroup.newBuilder().setEpoch(epoch).setEmptySinceMs(emptySinceMs);
            records.add(new CoordinatorRecord(ConsumerGroupRecords.groupKey(id), ProtoValues.value(stored.build())));
        }
        records.addAll(members.takeUnsaved(id));
        log.write(id, records.stream());
    }

    ConsumerMember newMember(String memberId, MemberMetadata metadata, CurrentAssignment assignment) {
        return new ConsumerMember(memberId, metadata, assignment, log, this::fence);
    }

    private void renewSession(ConsumerMember member) {
        member.renewSession(
                groupConfig().sessionTimeoutMs(), member.assignment().isRevoking());
    }

    private GroupConfig groupConfig() {
        return config.groupConfig(log.image().configs(ConfigResource.group(id)));
    }

    private int maxMembers() {
        return config.get(GroupSettings.CONSUMER_MAX_SIZE);
    }

    private static <T> Outcome<T> stale() {
        return Outcome.refused(ErrorCode.STALE_MEMBER_EPOCH, "The member epoch is stale.");
    }
}
