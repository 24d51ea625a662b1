package io.millrace.core.groups.share;

import static java.util.Objects.requireNonNullElseGet;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.proto.LoadedShareState;
import io.millrace.core.proto.StoredRedrivePosition;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far one share group has come in its partitions. The leaders decide that; this class stores what they send, and fences
 * all but the one that loaded a partition's state last. Use it only on the coordinator's shard.
 */
public final class ShareProgress {
    private static final int HEAP_BYTES_PER_POSITION = 120;

    private final String groupId;
    private final CoordinatorLog log;
    private final SortedMap<PartitionId, StoredProgress> partitions = new TreeMap<>();
    private final SortedMap<PartitionId, Long> redrivePositions = new TreeMap<>();

    ShareProgress(String groupId, CoordinatorLog log) {
        this.groupId = groupId;
        this.log = log;
    }

    public List<ShareOffset> offsets() {
        var offsets = new ArrayList<ShareOffset>();
        partitions.forEach((partition, progress) -> {
            StoredSharePartition latest = progress.latest();
            if (latest != null) {
                offsets.add(new ShareOffset(
                        partition,
                        latest.getStartOffset(),
                        latest.getFinishedCount(),
                        progress.owner().getLeaderEpoch()));
            }
        });
        return offsets;
    }

    public Outcome<LoadedShareState> load(PartitionId partition, int leaderEpoch) {
        StoredProgress progress = progressOf(partition);
        if (leaderEpoch < progress.owner().getLeaderEpoch()) {
            return fenced("A leader in epoch " + progress.owner().getLeaderEpoch() + " has loaded the state.");
        }
        StoredSharePartition owner = nextOwner(progress, leaderEpoch);
        return checkKnown(partition)
                .flatMap(known -> checkRoom(progress.growthBy(StoredProgress.OWNER_SLOT, owner)))
                .map(fits -> {
                    log.write(groupId, Stream.of(put(partition, StoredProgress.OWNER_SLOT, owner)));
                    return LoadedShareState.newBuilder()
                            .setOwnerEpoch(owner.getOwnerEpoch())
                            .addAllParts(progress.parts())
                            .build();
                });
    }

    public Outcome<Done> write(PartitionId partition, StoredSharePartition state) {
        StoredProgress progress = partitions.get(partition);
        if (progress == null || state.getOwnerEpoch() != progress.owner().getOwnerEpoch()) {
            return fenced("The state has been reset, or loaded by another leader.");
        }
        StoredSharePartition latest = progress.latest();
        long lastSequence =
                latest != null && latest.getOwnerEpoch() == state.getOwnerEpoch() ? latest.getSequence() : 0;
        if (state.getSequence() == lastSequence) {
            return Done.OK;
        }
        int slot = StoredProgress.SNAPSHOT_SLOT
                + (state.getIsChange() ? progress.parts().size() : 0);
        if (state.getSequence() != lastSequence + 1 || (state.getIsChange() && lastSequence == 0)) {
            return fenced("Write " + state.getSequence() + " does not follow write " + lastSequence + ".");
        }
        return checkRoom(progress.growthBy(slot, state)).map(fits -> {
            log.write(groupId, Stream.of(put(partition, slot, state)));
            return Done.DONE;
        });
    }

    public Map<PartitionId, Long> redrivePositions() {
        return new TreeMap<>(redrivePositions);
    }

    public Outcome<Done> setRedrivePosition(PartitionId partition, long offset) {
        return checkKnown(partition)
                .flatMap(known -> checkRoom(HEAP_BYTES_PER_POSITION))
                .map(fits -> {
                    log.write(
                            groupId,
                            Stream.of(putRedrivePosition(
                                    partition,
                                    StoredRedrivePosition.newBuilder()
                                            .setOffset(offset)
                                            .build())));
                    return Done.DONE;
                });
    }

    Outcome<Done> reset(Map<PartitionId, Long> startOffsets) {
        var snapshots = new TreeMap<PartitionId, StoredSharePartition>();
        startOffsets.forEach((partition, offset) -> snapshots.put(
                partition,
                StoredSharePartition.newBuilder()
                        .setStartOffset(offset)
                        .setEndOffset(offset)
                        .setLastEpoch(-1)
                        .build()));
        return replace(snapshots);
    }

    /** Fences the partitions' leaders, and stores these snapshots in place of what they wrote. */
    Outcome<Done> replace(SortedMap<PartitionId, StoredSharePartition> snapshots) {
        long moreBytes = 0;
        for (var each : snapshots.entrySet()) {
            Outcome<Done> known = checkKnown(each.getKey());
            if (!known.isOk()) {
                return known;
            }
            moreBytes += progressOf(each.getKey()).growthBy(StoredProgress.SNAPSHOT_SLOT, each.getValue());
        }
        return checkRoom(moreBytes).map(fits -> {
            var records = new ArrayList<CoordinatorRecord>();
            snapshots.forEach((partition, snapshot) -> {
                records.add(put(partition, StoredProgress.OWNER_SLOT, nextOwner(progressOf(partition), -1)));
                records.add(put(partition, StoredProgress.SNAPSHOT_SLOT, snapshot));
            });
            log.write(groupId, records.stream());
            return Done.DONE;
        });
    }

    /** Gives those of the topics that had offsets. */
    Set<UUID> delete(Predicate<UUID> topicIds) {
        Set<UUID> deleted = partitions.keySet().stream()
                .map(PartitionId::topicId)
                .filter(topicIds)
                .collect(Collectors.toSet());
        log.write(groupId, remove(topicIds).stream());
        return deleted;
    }

    /** Like {@link #delete}, but leaves the tombstones to the caller. */
    List<CoordinatorRecord> remove(Predicate<UUID> topicIds) {
        var tombstones = new ArrayList<CoordinatorRecord>();
        for (PartitionId partition : List.copyOf(partitions.keySet())) {
            if (topicIds.test(partition.topicId())) {
                for (int slot : progressOf(partition).usedSlots().toArray()) {
                    tombstones.add(put(partition, slot, null));
                }
            }
        }
        for (PartitionId partition : List.copyOf(redrivePositions.keySet())) {
            if (topicIds.test(partition.topicId())) {
                tombstones.add(putRedrivePosition(partition, null));
            }
        }
        return tombstones;
    }

    boolean isEmpty() {
        return partitions.isEmpty();
    }

    void replay(PartitionId partition, int slot, @Nullable StoredSharePartition value) {
        StoredProgress progress = partitions.computeIfAbsent(partition, first -> new StoredProgress());
        long bytesBefore = progress.heapBytes();
        progress.apply(slot, value);
        log.memory().add(progress.heapBytes() - bytesBefore);
        if (progress.heapBytes() == 0) {
            partitions.remove(partition);
        }
    }

    void replay(PartitionId partition, @Nullable StoredRedrivePosition position) {
        int sizeBefore = redrivePositions.size();
        redrivePositions.compute(partition, (key, old) -> position == null ? null : position.getOffset());
        log.memory().add((long) HEAP_BYTES_PER_POSITION * (redrivePositions.size() - sizeBefore));
    }

    private CoordinatorRecord put(PartitionId partition, int slot, @Nullable StoredSharePartition value) {
        replay(partition, slot, value);
        return new CoordinatorRecord(
                ShareGroupRecords.partitionKey(groupId, partition, slot),
                value == null ? null : ProtoValues.value(value));
    }

    private CoordinatorRecord putRedrivePosition(PartitionId partition, @Nullable StoredRedrivePosition position) {
        replay(partition, position);
        return new CoordinatorRecord(
                ShareGroupRecords.redriveKey(groupId, partition),
                position == null ? null : ProtoValues.value(position));
    }

    private StoredProgress progressOf(PartitionId partition) {
        return requireNonNullElseGet(partitions.get(partition), StoredProgress::new);
    }

    /** The clock keeps the epoch from repeating in a group that is deleted and made again. */
    private StoredSharePartition nextOwner(StoredProgress progress, int leaderEpoch) {
        return StoredSharePartition.newBuilder()
                .setOwnerEpoch(Math.max(progress.owner().getOwnerEpoch() + 1, log.timeMs()))
                .setLeaderEpoch(leaderEpoch)
                .build();
    }

    private Outcome<Done> checkKnown(PartitionId partition) {
        return log.image().partition(partition) == null
                ? Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "The group's coordinator knows no such partition.")
                : Done.OK;
    }

    private Outcome<Done> checkRoom(long moreBytes) {
        return log.memory()
                .checkGrowth(moreBytes, true, ErrorCode.POLICY_VIOLATION)
                .flatMap(fits -> log.checkWritable());
    }

    private static <T> Outcome<T> fenced(String reason) {
        return Outcome.refused(ErrorCode.FENCED_STATE_EPOCH, reason);
    }
}
