package io.millrace.core.groups.share;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.proto.StoredShareGroup;
import io.millrace.core.proto.StoredShareMember;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.ShareConfig;
import io.millrace.core.settings.ShareSettings;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A share group's members. No partition has an owner, so a member takes a new assignment at once, without revoking any. */
final class ShareGroup implements Group {
    private static final Logger LOG = LoggerFactory.getLogger(ShareGroup.class);

    private final String id;
    private final CoordinatorLog log;
    private final NodeConfig node;
    private final ShareProgress progress;
    private final SortedMap<String, ShareMember> members = new TreeMap<>();
    private @Nullable ShareAssignor assignor;
    private long memberBytes;
    private int epoch = 1;
    private long emptySinceMs;

    ShareGroup(String id, GroupTable groups) {
        this.id = id;
        this.log = groups.log();
        this.node = groups.config();
        this.progress = new ShareProgress(id, log);
        this.emptySinceMs = log.timeMs();
    }

    ShareProgress progress() {
        return progress;
    }

    void replay(StoredShareGroup stored) {
        epoch = stored.getEpoch();
        emptySinceMs = stored.getEmptySinceMs();
    }

    /** Adds, changes or removes a member, and writes nothing. */
    void put(String memberId, @Nullable StoredShareMember stored) {
        ShareMember member = members.get(memberId);
        long moreBytes = growthBy(memberId, stored);
        if (stored == null || member == null || !stored.getTopicsList().equals(member.stored.getTopicsList())) {
            assignor = null;
        }
        if (stored != null && member == null) {
            members.put(memberId, new ShareMember(stored, log.timer(() -> expire(memberId))));
        } else if (stored != null && member != null) {
            member.stored = stored;
        } else if (member != null) {
            member.session.cancel();
            members.remove(memberId);
        }
        memberBytes += moreBytes;
        log.memory().add(moreBytes);
    }

    Outcome<HeartbeatResult> heartbeat(ShareHeartbeat heartbeat) {
        String memberId = heartbeat.memberId();
        ShareMember member = members.get(memberId);
        if (heartbeat.epoch() != ShareHeartbeat.JOINING) {
            if (member == null) {
                return Group.unknownMember();
            }
            if (heartbeat.epoch() == ShareHeartbeat.LEAVING) {
                remove(memberId);
                return Outcome.ok(new HeartbeatResult(memberId, ShareHeartbeat.LEAVING, 0, null));
            }
            // The previous epoch is that of a member whose last response was lost.
            if (heartbeat.epoch() != member.stored.getEpoch()
                    && heartbeat.epoch() != member.stored.getPreviousEpoch()) {
                return Outcome.refused(
                        ErrorCode.FENCED_MEMBER_EPOCH,
                        "The member is in epoch " + member.stored.getEpoch() + ", not " + heartbeat.epoch()
                                + "; rejoin.");
            }
        }
        return update(heartbeat, member).map(updated -> assign(heartbeat, requireNonNull(members.get(memberId))));
    }

    void saveGroup() {
        var stored = StoredShareGroup.newBuilder().setEpoch(epoch).setEmptySinceMs(emptySinceMs);
        log.write(
                id,
                Stream.of(new CoordinatorRecord(ShareGroupRecords.groupKey(id), ProtoValues.value(stored.build()))));
    }

    @Override
    public void onLoaded() {
        members.values().forEach(member -> member.session.set(config().sessionTimeoutMs()));
        onTopicsChanged();
    }

    @Override
    public void onTopicsChanged() {
        progress.delete(topicId -> log.image().topic(topicId) == null);
    }

    @Override
    public boolean isEmpty() {
        return members.isEmpty();
    }

    @Override
    public boolean hasOwnOffsets() {
        return !progress.isEmpty();
    }

    @Override
    public long emptySinceMs() {
        return emptySinceMs;
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return Optional.of(members.values().stream()
                .flatMap(member -> member.stored.getTopicsList().stream())
                .collect(Collectors.toSet()));
    }

    @Override
    public Outcome<Done> checkCommit(
            MemberIdentity committer, boolean inTransaction, Collection<PartitionId> partitions) {
        return Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "A share group has no committed offsets.");
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(
                id, ShareGroups.TYPE, ShareGroups.TYPE.name(), isEmpty() ? GroupState.EMPTY : GroupState.STABLE);
    }

    @Override
    public GroupDescription describe() {
        var described = new ArrayList<ShareGroupDescription.Member>();
        members.forEach((memberId, member) -> described.add(new ShareGroupDescription.Member(
                memberId,
                member.stored.getEpoch(),
                member.stored.hasRack() ? member.stored.getRack() : null,
                new ClientInfo(member.stored.getClientId(), member.stored.getClientHost()),
                member.stored.getTopicsList(),
                ShareAssignor.partitionsOf(member.assigned == null ? windowsOf(memberId, member) : member.assigned))));
        return new ShareGroupDescription(summary(), epoch, described, progress.offsets());
    }

    @Override
    public List<CoordinatorRecord> close() {
        var tombstones = new ArrayList<>(progress.remove(topicId -> true));
        for (String memberId : List.copyOf(members.keySet())) {
            put(memberId, null);
            tombstones.add(CoordinatorRecord.tombstone(ShareGroupRecords.memberKey(id, memberId)));
        }
        tombstones.add(CoordinatorRecord.tombstone(ShareGroupRecords.groupKey(id)));
        return tombstones;
    }

    private Outcome<Done> update(ShareHeartbeat heartbeat, @Nullable ShareMember member) {
        var wanted = member == null ? StoredShareMember.newBuilder() : member.stored.toBuilder();
        wanted.setClientId(heartbeat.client().id())
                .setClientHost(heartbeat.client().host());
        if (heartbeat.rack() != null) {
            wanted.setRack(ClientInfo.shorten(heartbeat.rack()));
        }
        if (heartbeat.topics() != null) {
            wanted.clearTopics().addAllTopics(new TreeSet<>(heartbeat.topics()));
        }
        StoredShareMember stored = wanted.build();
        if (member != null && stored.equals(member.stored)) {
            return Done.OK;
        }
        long moreBytes = growthBy(heartbeat.memberId(), stored);
        int maxMembers = node.get(ShareSettings.MAX_SIZE);
        if ((member == null && members.size() >= maxMembers) || memberBytes + moreBytes > MAX_METADATA_BYTES) {
            return Group.full(maxMembers);
        }
        return Group.checkGrowth(log, moreBytes).map(fits -> {
            if (member == null || !stored.getTopicsList().equals(member.stored.getTopicsList())) {
                bumpEpoch();
            }
            save(heartbeat.memberId(), stored);
            return Done.DONE;
        });
    }

    private HeartbeatResult assign(ShareHeartbeat heartbeat, ShareMember member) {
        List<ShareAssignor.Window> windows = windowsOf(heartbeat.memberId(), member);
        boolean hasChanged = !windows.equals(member.assigned);
        if (hasChanged && member.assigned != null && member.stored.getEpoch() == epoch) {
            bumpEpoch(); // The topics have changed.
        }
        if (member.stored.getEpoch() != epoch) {
            int known = heartbeat.epoch() == ShareHeartbeat.JOINING ? member.stored.getEpoch() : heartbeat.epoch();
            save(
                    heartbeat.memberId(),
                    member.stored.toBuilder()
                            .setPreviousEpoch(known)
                            .setEpoch(epoch)
                            .build());
        }
        member.assigned = windows;
        ShareConfig config = config();
        member.session.set(config.sessionTimeoutMs());
        boolean mayNotKnow = hasChanged || heartbeat.topics() != null || heartbeat.epoch() != epoch;
        return new HeartbeatResult(
                heartbeat.memberId(),
                epoch,
                config.heartbeatIntervalMs(),
                mayNotKnow ? ShareAssignor.partitionsOf(windows) : null);
    }

    private List<ShareAssignor.Window> windowsOf(String memberId, ShareMember member) {
        if (assignor == null) {
            assignor = new ShareAssignor(members);
        }
        return assignor.windowsOf(memberId, member.stored.getTopicsList(), log.image());
    }

    private long growthBy(String memberId, @Nullable StoredShareMember stored) {
        ShareMember member = members.get(memberId);
        return (stored == null ? 0 : ShareMember.heapBytes(memberId, stored))
                - (member == null ? 0 : ShareMember.heapBytes(memberId, member.stored));
    }

    private void expire(String memberId) {
        LOG.info(
                "Removing member {} of share group {}: its session has timed out",
                Text.quote(memberId),
                Text.quote(id));
        remove(memberId);
    }

    private void remove(String memberId) {
        save(memberId, null);
        emptySinceMs = log.timeMs();
        bumpEpoch();
    }

    private void bumpEpoch() {
        epoch = Math.max(epoch, epoch + 1); // An overflow would make the members' epochs fall.
        saveGroup();
    }

    private void save(String memberId, @Nullable StoredShareMember stored) {
        put(memberId, stored);
        log.write(
                id,
                Stream.of(new CoordinatorRecord(
                        ShareGroupRecords.memberKey(id, memberId), stored == null ? null : ProtoValues.value(stored))));
    }

    private ShareConfig config() {
        return node.shareConfig(log.image().configs(ConfigResource.group(id)));
    }
}
