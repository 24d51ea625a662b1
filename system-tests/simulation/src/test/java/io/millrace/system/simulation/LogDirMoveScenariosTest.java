package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.admin.LogDirAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.storage.TopicPartition;
import io.millrace.system.PropertyOverrides;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AddLifecycleHook;

/** Replicas move between log directories under load. */
@AddLifecycleHook(QuietLogs.class)
class LogDirMoveScenariosTest {
    private static final TopicPartition FIRST = new TopicPartition(SimCluster.TOPIC, 0);

    /** Each crash waits for a broker to be copying, or to be between the two renames of a move. */
    @Property(seed = "1", tries = 25, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
    @AddLifecycleHook(PropertyOverrides.class)
    void crashesInTheMiddleOfMovesLoseNothing(@ForAll @IntRange(max = 1_000_000) int seed) {
        var cluster = new SimCluster(seed, true);
        Random random = cluster.time.random;
        List<Workload> workloads = List.of(
                new SimSingleReplicaTopic(cluster), new SimCompactedTopic(cluster), new SimLogDirMover(cluster));
        for (int crash = 0; crash < 6; crash++) {
            SimBroker victim = cluster.broker(1 + random.nextInt(3));
            String suffix = random.nextBoolean() ? ".future" : ".moved";
            cluster.time.runUntil(
                    "a move", () -> victim.disks().directories().stream().anyMatch(name -> name.endsWith(suffix)));
            cluster.time.runFor(random.nextBoolean() ? 0 : random.nextInt(10));
            switch (random.nextInt(4)) {
                case 0 -> victim.kill();
                case 1 -> cluster.losePower(victim);
                case 2 -> cluster.brokers.forEach(cluster::losePower);
                default -> {
                    cluster.failDirectory(victim);
                    cluster.time.runFor(random.nextInt(200));
                }
            }
            cluster.heal();
            workloads.get(2).check();
            cluster.time.runFor(random.nextInt(1000));
        }
        cluster.healAndVerify();
        workloads.forEach(Workload::verify);
    }

    @Example
    void aLeaderMovesWithoutANewEpoch() {
        var cluster = new SimCluster(1, false);
        cluster.time.runFor(5000);
        Path target = otherDirectory(cluster.broker(1));

        assertThat(move(cluster, target)).isEqualTo(ErrorCode.NONE);
        cluster.time.runUntil(
                "the move", () -> cluster.broker(1).disks().disk.exists(target.resolve(FIRST.toString())));

        cluster.healAndVerify();
        assertThat(cluster.partition(0).leaderEpoch()).isZero();
    }

    @Example
    void nothingMovesBeforeTheUpgradeIsFinalized() {
        var cluster = new SimCluster(1, false, FinalizedFeatures.UNSTORED);
        cluster.time.runFor(100);

        assertThat(move(cluster, otherDirectory(cluster.broker(1)))).isEqualTo(ErrorCode.UNSUPPORTED_VERSION);
        assertThat(move(cluster, cluster.broker(1).core().logDirUsage().store().directoryOf(FIRST)))
                .isEqualTo(ErrorCode.NONE);
    }

    private static Path otherDirectory(SimBroker broker) {
        return SimDisks.DIRECTORIES.get(1
                - SimDisks.DIRECTORIES.indexOf(
                        broker.core().logDirUsage().store().directoryOf(FIRST)));
    }

    private static ErrorCode move(SimCluster cluster, Path target) {
        var wanted = new LogDirAdmin.ReplicaDirectory(FIRST, target.toString());
        var response = cluster.broker(1).core().logDirAdmin().alter(Permissions.unrestricted(), List.of(wanted));
        cluster.time.runUntil("the response", response::isDone);
        return response.join().value().get(wanted).error();
    }
}
