package io.millrace.core.groups.share;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.groups.common.GroupType;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The share group type (KIP-932), and the entry points of its requests on the coordinator's shard. */
public final class ShareGroups {
    public static final GroupType TYPE = new GroupType(
            "share",
            List.of(
                    ShareGroupRecords.GROUP,
                    ShareGroupRecords.MEMBER,
                    ShareGroupRecords.PARTITION,
                    ShareGroupRecords.REDRIVE));

    private ShareGroups() {}

    public static Outcome<HeartbeatResult> heartbeat(GroupTable groups, String id, ShareHeartbeat heartbeat) {
        return heartbeat
                .check()
                .flatMap(valid ->
                        heartbeat.epoch() == ShareHeartbeat.JOINING ? findOrCreate(groups, id) : find(groups, id))
                .flatMap(group -> group.heartbeat(heartbeat));
    }

    public static Outcome<ShareProgress> progressOf(GroupTable groups, String id) {
        return find(groups, id).map(ShareGroup::progress);
    }

    public static Outcome<Done> resetOffsets(GroupTable groups, String id, Map<PartitionId, Long> startOffsets) {
        return findOrCreate(groups, id).flatMap(ShareGroups::ifEmpty).flatMap(progress -> progress.reset(startOffsets));
    }

    /** For a partition that is being restored, which no member of the group can be reading yet. */
    public static Outcome<Done> restore(
            GroupTable groups,
            String id,
            PartitionId partition,
            @Nullable StoredSharePartition snapshot,
            @Nullable Long redrivePosition) {
        return findOrCreate(groups, id).map(ShareGroup::progress).flatMap(progress -> {
            Outcome<Done> replaced =
                    snapshot == null ? Done.OK : progress.replace(new TreeMap<>(Map.of(partition, snapshot)));
            return replaced.flatMap(done ->
                    redrivePosition == null ? Done.OK : progress.setRedrivePosition(partition, redrivePosition));
        });
    }

    public static Outcome<Set<UUID>> deleteOffsets(GroupTable groups, String id, Set<UUID> topicIds) {
        return find(groups, id)
                .flatMap(ShareGroups::ifEmpty)
                .flatMap(progress -> groups.log().checkWritable().map(writable -> progress.delete(topicIds::contains)));
    }

    private static Outcome<ShareProgress> ifEmpty(ShareGroup group) {
        return group.isEmpty()
                ? Outcome.ok(group.progress())
                : Outcome.refused(ErrorCode.NON_EMPTY_GROUP, "The group still has members.");
    }

    private static Outcome<ShareGroup> find(GroupTable groups, String id) {
        return groups.get(id, ShareGroup.class)
                .map(Outcome::ok)
                .orElseGet(() -> groups.get(id) == null && !groups.hasOffsets(id) ? Group.notFound() : ofOtherType(id));
    }

    private static Outcome<ShareGroup> findOrCreate(GroupTable groups, String id) {
        if (groups.get(id) != null || groups.hasOffsets(id)) {
            return find(groups, id);
        }
        return FeatureGate.SHARE_GROUPS
                .check(groups.log().image().features())
                .flatMap(open -> groups.checkRoom(id, 0))
                .map(fits -> {
                    ShareGroup group = groups.create(id, new ShareGroup(id, groups));
                    group.saveGroup();
                    return group;
                });
    }

    private static <T> Outcome<T> ofOtherType(String id) {
        return Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "Group " + Text.printable(id) + " is not a share group.");
    }
}
