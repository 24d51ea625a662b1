package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.UpgradeStatus;
import java.util.HashSet;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Finalizing while controllers change and brokers go back to the old release. */
class UpgradeScenariosTest {
    private static final int SEEDS = 40;

    @Test
    void aBrokerThatIsDownOrOldStandsInTheWayOfEveryController() {
        var cluster = new SimCluster(1, false, FinalizedFeatures.UNSTORED);
        cluster.broker(2).rollBack();
        cluster.time.runUntil("the old broker", cluster.broker(2)::isServing);
        cluster.broker(3).kill();
        cluster.time.runUntil(
                "the controller's notice of the kill",
                () -> !cluster.quorum.image().isActive(3));

        for (int i = 0; i < 2; i++) {
            assertThat(await(cluster, finalizeUpgrade(cluster)).message())
                    .contains("Node 2 runs release 0.1.0", "Node 3 is down or silent");
            cluster.quorum.failOver();
        }

        cluster.healAndVerify();
        assertThat(await(cluster, finalizeUpgrade(cluster)).isOk()).isTrue();
        cluster.time.runUntil(
                "level 2 on every broker",
                () -> cluster.brokers.stream()
                        .allMatch(broker ->
                                broker.core().metadata().image().features().level() == 2));
    }

    @Test
    void finalizingOutlastsAChangeOfControllerAtAnyMoment() {
        for (int seed = 0; seed < SEEDS; seed++) {
            var cluster = SimCluster.withoutClients(seed, FinalizedFeatures.UNSTORED);
            var finalized = finalizeUpgrade(cluster);
            cluster.time.runFor(seed % 8);
            cluster.quorum.failOver();

            assertThat(await(cluster, finalized).error()).as("seed %d", seed).isEqualTo(ErrorCode.NONE);
            assertThat(cluster.quorum.image().features().level()).isEqualTo(2);
        }
    }

    @Test
    void aBrokerThatGoesBackDuringFinalizingEitherPreventsItOrIsRejected() {
        var levels = new HashSet<Integer>();
        for (int seed = 0; seed < SEEDS; seed++) {
            var cluster = SimCluster.withoutClients(seed, FinalizedFeatures.UNSTORED);
            var finalized = finalizeUpgrade(cluster);
            cluster.time.runFor(seed % 8);
            SimBroker old = cluster.broker(3);
            old.rollBack();
            await(cluster, finalized);
            cluster.time.runUntil("the old broker's start or end", () -> old.isServing() || !old.isRunning());

            int level = cluster.quorum.image().features().level();
            assertThat(old.isRunning()).as("seed %d", seed).isEqualTo(level == 1);
            levels.add(level);
        }
        assertThat(levels).containsExactlyInAnyOrder(1, 2);
    }

    private static CompletableFuture<Outcome<UpgradeStatus>> finalizeUpgrade(SimCluster cluster) {
        return cluster.broker(1).core().features().finalizeUpgrade(Permissions.unrestricted(), 30_000);
    }

    private static <T> T await(SimCluster cluster, CompletableFuture<T> result) {
        cluster.time.runUntil("the response", result::isDone);
        return result.join();
    }
}
