package io.millrace.core.logdirs;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Chooses log directories for a broker's replicas. A directory's load is the share of its disk that its replicas take.
 * The moves in progress, and those chosen so far, count as done.
 */
public final class LogDirPlanner {
    /** Two directories are in balance while their loads differ by less than this share of the higher. */
    private static final double TOLERANCE = 0.2;

    record Move(TopicPartition replica, Path target) {}

    private static final class Candidate {
        final Path path;
        final long totalBytes;
        final List<ReplicaUsage> replicas = new ArrayList<>();
        long bytes;
        long roomBytes;

        Candidate(Path path, DiskSpace space, int maxDiskPercent) {
            long capacity = space.usedBytes() + space.usableBytes();
            this.path = path;
            this.totalBytes = Math.max(1, space.totalBytes());
            this.roomBytes = space.usableBytes() - capacity / 100 * (100 - maxDiskPercent);
        }

        double loadWith(long moreBytes) {
            return (double) (bytes + moreBytes) / totalBytes;
        }

        void add(ReplicaUsage replica, boolean isArriving) {
            replicas.add(replica);
            bytes += replica.sizeBytes();
            roomBytes -= isArriving ? replica.sizeBytes() : 0;
        }
    }

    /** The directories that have neither failed nor been cordoned. */
    private final Map<Path, Candidate> candidates = new LinkedHashMap<>();

    private final Map<TopicPartition, ReplicaUsage> replicas = new HashMap<>();
    private final Map<TopicPartition, Path> homes = new HashMap<>();
    private final Map<TopicPartition, Path> targets = new HashMap<>();

    public LogDirPlanner(List<DirectoryUsage> directories, int maxDiskPercent) {
        for (DirectoryUsage directory : directories) {
            if (directory.space().isOk() && !directory.isCordoned()) {
                candidates.put(
                        directory.path(),
                        new Candidate(directory.path(), directory.space().value(), maxDiskPercent));
            }
            directory.futures().forEach(future -> targets.put(future.name(), directory.path()));
        }
        for (DirectoryUsage directory : directories) {
            for (ReplicaUsage replica : directory.replicas()) {
                replicas.put(replica.name(), replica);
                homes.put(replica.name(), directory.path());
                Candidate holder = candidates.get(targets.getOrDefault(replica.name(), directory.path()));
                if (holder != null) {
                    holder.add(replica, targets.containsKey(replica.name()));
                }
            }
        }
    }

    /** The replica's own directory, unless that is cordoned. */
    public Outcome<Path> choose(TopicPartition name) {
        ReplicaUsage replica = replicas.get(name);
        if (replica == null) {
            return Outcome.refused(ErrorCode.REPLICA_NOT_AVAILABLE, "This broker has no open replica of " + name + ".");
        }
        for (Path settled : Arrays.asList(homes.get(name), targets.get(name))) {
            if (candidates.containsKey(settled)) {
                return Outcome.ok(settled);
            }
        }
        Optional<Candidate> best = candidates.values().stream()
                .filter(candidate -> candidate.roomBytes > replica.sizeBytes())
                .min(Comparator.comparingDouble((Candidate candidate) -> candidate.loadWith(replica.sizeBytes()))
                        .thenComparingInt(candidate -> candidate.replicas.size()));
        if (best.isEmpty()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REPLICA_ASSIGNMENT,
                    "No log directory can take " + name
                            + ": each is cordoned, has failed, or would be fuller than balancer.max.disk.percent.");
        }
        best.get().add(replica, true);
        targets.put(name, best.get().path);
        return Outcome.ok(best.get().path);
    }

    /**
     * The next move towards balance, if any. It never leaves its target with a higher load than its source, so it gives
     * no reason for a move back.
     */
    Optional<Move> rebalance(long minImbalanceBytes, Predicate<TopicPartition> mayMove) {
        List<Candidate> byLoad = new ArrayList<>(candidates.values());
        byLoad.sort(Comparator.comparingDouble(candidate -> candidate.loadWith(0)));
        for (int high = byLoad.size() - 1; high > 0; high--) {
            Candidate source = byLoad.get(high);
            for (Candidate target : byLoad.subList(0, high)) {
                double gap = source.loadWith(0) - target.loadWith(0);
                if (gap < TOLERANCE * source.loadWith(0) || gap * source.totalBytes < minImbalanceBytes) {
                    break;
                }
                Optional<ReplicaUsage> largest = source.replicas.stream()
                        .filter(replica ->
                                replica.sizeBytes() > 0 && !replica.isPinned() && mayMove.test(replica.name()))
                        .filter(replica -> replica.sizeBytes() < target.roomBytes
                                && target.loadWith(replica.sizeBytes()) <= source.loadWith(-replica.sizeBytes()))
                        .max(Comparator.comparingLong(ReplicaUsage::sizeBytes));
                if (largest.isPresent()) {
                    return Optional.of(new Move(largest.get().name(), target.path));
                }
            }
        }
        return Optional.empty();
    }
}
