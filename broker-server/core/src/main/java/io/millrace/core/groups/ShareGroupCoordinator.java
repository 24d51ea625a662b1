package io.millrace.core.groups;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.share.ShareGroups;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.groups.share.ShareOffset;
import io.millrace.core.groups.share.ShareProgress;
import io.millrace.core.proto.LoadedShareState;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The requests of share groups to the {@link GroupCoordinator}. It checks no permission. May be called on any thread. */
public final class ShareGroupCoordinator {
    private final GroupCoordinator groups;

    public ShareGroupCoordinator(GroupCoordinator groups) {
        this.groups = groups;
    }

    public CompletableFuture<Outcome<Integer>> findCoordinator(String groupId) {
        return groups.findCoordinator(groupId);
    }

    /** ShareGroupHeartbeat. The first member to join creates the group. */
    public CompletableFuture<Outcome<HeartbeatResult>> heartbeat(String groupId, ShareHeartbeat heartbeat) {
        Outcome<Done> named = groupId.isEmpty()
                ? Outcome.refused(ErrorCode.INVALID_REQUEST, "A member must name its group.")
                : Done.OK;
        return groups.callSync(groupId, named, state -> ShareGroups.heartbeat(state.groups(), groupId, heartbeat));
    }

    /** In order of partition. Partitions that the group has never read are left out. */
    public CompletableFuture<Outcome<List<ShareOffset>>> offsets(String groupId) {
        return withProgress(groupId, progress -> Outcome.ok(progress.offsets()));
    }

    /** Refused while the group has members. Creates the group if need be. */
    public CompletableFuture<Outcome<Done>> resetOffsets(String groupId, Map<PartitionId, Long> startOffsets) {
        return groups.callSync(
                groupId,
                GroupCoordinator.checkJoinable(groupId),
                state -> ShareGroups.resetOffsets(state.groups(), groupId, startOffsets));
    }

    /** Refused while the group has members. Gives those of the topics that the group had offsets in. */
    public CompletableFuture<Outcome<Set<UUID>>> deleteOffsets(String groupId, Set<UUID> topicIds) {
        return groups.callSync(
                groupId,
                GroupCoordinator.checkJoinable(groupId),
                state -> ShareGroups.deleteOffsets(state.groups(), groupId, topicIds));
    }

    /** For a partition's leader, which becomes the only writer of the state that it is given. */
    public CompletableFuture<Outcome<LoadedShareState>> load(String groupId, PartitionId partition, int leaderEpoch) {
        return withProgress(groupId, progress -> progress.load(partition, leaderEpoch));
    }

    /** Succeeds once the state is replicated. Safe to repeat. */
    public CompletableFuture<Outcome<Done>> write(String groupId, PartitionId partition, StoredSharePartition state) {
        return withProgress(groupId, progress -> progress.write(partition, state));
    }

    /** By partition of a dead letter topic, the offset below which the group's dead letters have been redriven. */
    public CompletableFuture<Outcome<Map<PartitionId, Long>>> redrivePositions(String groupId) {
        return withProgress(groupId, progress -> Outcome.ok(progress.redrivePositions()));
    }

    public CompletableFuture<Outcome<Done>> setRedrivePosition(String groupId, PartitionId partition, long offset) {
        return withProgress(groupId, progress -> progress.setRedrivePosition(partition, offset));
    }

    /** Stores what a cut has of one partition, and creates the group if need be. See {@link GroupCoordinator#restore}. */
    public CompletableFuture<Outcome<Done>> restore(
            String groupId,
            PartitionId partition,
            @Nullable StoredSharePartition snapshot,
            @Nullable Long redrivePosition,
            Predicate<ClusterImage> isWanted) {
        return groups.callInRestore(
                groupId,
                isWanted,
                state -> ShareGroups.restore(state.groups(), groupId, partition, snapshot, redrivePosition));
    }

    private <T> CompletableFuture<Outcome<T>> withProgress(
            String groupId, Function<ShareProgress, Outcome<T>> operation) {
        return groups.callSync(
                groupId,
                Done.OK,
                state -> ShareGroups.progressOf(state.groups(), groupId).flatMap(operation));
    }
}
