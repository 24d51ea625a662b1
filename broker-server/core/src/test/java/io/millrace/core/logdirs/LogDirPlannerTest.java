package io.millrace.core.logdirs;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogDirPlannerTest {
    private static final long DISK_BYTES = 100_000;

    @Test
    void rebalancingEndsAndMovesNoReplicaBack() {
        var random = new Random(1);
        for (int run = 0; run < 200; run++) {
            List<List<ReplicaUsage>> disks = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
            for (int index = 0; index < 30; index++) {
                disks.get(random.nextInt(2)).add(replica(index, 1 + random.nextInt(1000), false));
            }
            var visited = new HashSet<LogDirPlanner.Move>();
            for (var next = rebalance(disks, 0); next.isPresent(); next = rebalance(disks, 0)) {
                LogDirPlanner.Move move = next.get();
                for (int disk = 0; disk < disks.size(); disk++) {
                    ReplicaUsage moved = disks.get(disk).stream()
                            .filter(each -> each.name().equals(move.replica()))
                            .findAny()
                            .orElse(null);
                    if (moved != null) {
                        visited.add(new LogDirPlanner.Move(move.replica(), pathOf(disk)));
                        disks.get(disk).remove(moved);
                        disks.get(Integer.parseInt(move.target().getFileName().toString()))
                                .add(moved);
                        break;
                    }
                }
                assertThat(visited.add(move)).isTrue();
            }
            var sizes = disks.stream()
                    .mapToLong(disk ->
                            disk.stream().mapToLong(ReplicaUsage::sizeBytes).sum())
                    .summaryStatistics();
            assertThat(sizes.getMin()).isGreaterThan(sizes.getMax() * 7 / 10);
        }
    }

    @Test
    void aSmallImbalanceALoneReplicaAndPinnedOnesStay() {
        List<ReplicaUsage> two = List.of(replica(0, 500, false), replica(1, 500, false));

        assertThat(rebalance(List.of(two, List.of()), 900)).isPresent();
        assertThat(rebalance(List.of(two, List.of()), 1100)).isEmpty();
        assertThat(rebalance(List.of(two.subList(0, 1), List.of()), 0)).isEmpty();
        assertThat(rebalance(List.of(List.of(replica(0, 500, true), replica(1, 500, true)), List.of()), 0))
                .isEmpty();
    }

    @Test
    void aCordonedDirectorysReplicasSpreadOverThoseWithRoom() {
        List<ReplicaUsage> leaving = List.of(replica(0, 500, true), replica(1, 500, false), replica(2, 95_000, false));
        var planner = new LogDirPlanner(
                List.of(directory(0, true, leaving), directory(1, false, List.of()), directory(2, false, List.of())),
                90);

        assertThat(planner.choose(leaving.get(0).name()).value()).isEqualTo(pathOf(1));
        assertThat(planner.choose(leaving.get(1).name()).value()).isEqualTo(pathOf(2));
        assertThat(planner.choose(leaving.get(2).name()).error()).isEqualTo(ErrorCode.INVALID_REPLICA_ASSIGNMENT);
    }

    private static Optional<LogDirPlanner.Move> rebalance(List<List<ReplicaUsage>> disks, long minImbalanceBytes) {
        return new LogDirPlanner(
                        IntStream.range(0, disks.size())
                                .mapToObj(disk -> directory(disk, false, disks.get(disk)))
                                .toList(),
                        90)
                .rebalance(minImbalanceBytes, name -> true);
    }

    private static DirectoryUsage directory(int disk, boolean isCordoned, List<ReplicaUsage> replicas) {
        return new DirectoryUsage(
                pathOf(disk),
                Outcome.ok(new DiskSpace(DISK_BYTES, 0, DISK_BYTES)),
                isCordoned,
                replicas.size(),
                replicas,
                List.of());
    }

    private static Path pathOf(int disk) {
        return Path.of("/" + disk);
    }

    private static ReplicaUsage replica(int index, long bytes, boolean isPinned) {
        return new ReplicaUsage(new TopicPartition("t", index), new UUID(1, 1), bytes, 0, 0, 0, isPinned);
    }
}
