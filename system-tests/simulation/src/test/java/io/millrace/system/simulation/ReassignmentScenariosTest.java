package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.metadata.image.ConfigResource;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Reassignments and their throttles. Partition 0 starts on brokers 1 to 3, and broker 4 is empty. Time is simulated, so
 * rates and delays are exact.
 */
class ReassignmentScenariosTest {
    private final SimCluster cluster = SimCluster.withSpare(7, false);
    private final SimOperator operator = new SimOperator(cluster);
    private final Timeline time = cluster.time;

    @BeforeEach
    void writeSomething() {
        cluster.writesInBulk = true;
        time.runFor(20_000);
    }

    @AfterEach
    void nothingIsLost() {
        cluster.healAndVerify();
    }

    @ParameterizedTest
    @ValueSource(strings = {"leader", "follower"})
    void aThrottledCopyKeepsToItsRateAndSlowsNoWriter(String side) {
        throttle(side, 20_000);
        operator.reassign(SimCluster.TOPIC, 0, List.of(4, 2, 3));
        int acknowledged = cluster.observedLog(0).acknowledged();

        time.runFor(20_000);

        // One large batch may exceed the throttle's allowance.
        assertThat(copiedBytes()).isBetween(380_000, 620_000);
        assertThat(cluster.observedLog(0).acknowledged() - acknowledged).isGreaterThan(acknowledged * 8 / 10);
        throttle(side, Long.MAX_VALUE);
        awaitReplicas(4, 2, 3);
    }

    @Test
    void aBalancersReassignmentIsThrottledYetCatchesUpWithFasterWrites() {
        configure(ConfigResource.CLUSTER, "balancer.throttle.bytes.per.second", "30000");
        long backlog = cluster.broker(1).storedBytes(SimCluster.TOPIC, 0).length;
        long startMs = time.nowMs();

        operator.drain(3, true);
        time.runFor(backlog / 30 / 2);
        assertThat(cluster.partition(0).adding()).containsExactly(4);

        time.runFor(backlog / 30);
        awaitReplicas(1, 2, 4);
        assertThat(time.nowMs() - startMs).isLessThan(4 * backlog / 30);
    }

    @Test
    void aReassignmentSurvivesTheLossOfControllerAndLeaderAndARestartOfTheNewReplica() {
        throttle("follower", 20_000);
        operator.reassign(SimCluster.TOPIC, 0, List.of(4, 2, 3));
        time.runUntil("the first bytes", () -> copiedBytes() > 0);

        cluster.quorum.failOver();
        cluster.broker(1).kill();
        cluster.broker(4).kill();
        cluster.broker(4).start();
        time.runFor(2000);
        assertThat(cluster.partition(0).adding()).containsExactly(4);

        throttle("follower", Long.MAX_VALUE);
        awaitReplicas(4, 2, 3);
    }

    @Test
    void aCancelledCopyIsDeleted() {
        throttle("follower", 20_000);
        operator.reassign(SimCluster.TOPIC, 0, List.of(4, 2, 3));
        time.runUntil("the first bytes", () -> copiedBytes() > 0);

        operator.cancelReassignments();

        awaitReplicas(1, 2, 3);
        time.runUntil("the deletion", () -> !cluster.broker(4).hasDirectory(SimCluster.TOPIC, 0));
    }

    @Test
    void leadershipReturnsOnlyToABrokerThatHasStayedInSync() {
        cluster.broker(1).stop();
        cluster.broker(1).start();
        time.runUntil("its return", () -> cluster.partition(0).isr().contains(1));
        long backMs = time.nowMs();

        time.runUntil("its leadership", () -> cluster.partition(0).leader() == 1);

        assertThat(time.nowMs() - backMs).isBetween(SimCluster.LEADER_CHECK_MS - 100, 3 * SimCluster.LEADER_CHECK_MS);
    }

    @Test
    void repairWaitsOutItsDelayAndABrokerThatComesBackLateDropsItsCopy() {
        cluster.broker(3).kill();
        time.runFor(SimCluster.REPAIR_DELAY_MS - 100);
        assertThat(cluster.partition(0).replicas()).containsExactly(1, 2, 3);

        awaitReplicas(1, 2, 4);

        cluster.broker(3).start();
        time.runUntil("the deletion", () -> !cluster.broker(3).hasDirectory(SimCluster.TOPIC, 0));
    }

    private int copiedBytes() {
        return cluster.broker(4).storedBytes(SimCluster.TOPIC, 0).length;
    }

    private void throttle(String side, long bytesPerSecond) {
        configure(ConfigResource.topic(SimCluster.TOPIC), side + ".replication.throttled.replicas", "*");
        configure(ConfigResource.CLUSTER, side + ".replication.throttled.rate", Long.toString(bytesPerSecond));
    }

    private void configure(ConfigResource resource, String key, String value) {
        var edits = List.of(new ConfigEdit(key, ConfigEdit.Operation.SET, value));
        var altered = cluster.broker(2)
                .core()
                .configs()
                .alter(Permissions.unrestricted(), new ConfigAdmin.Alteration(resource, edits, false, false), 30_000);
        time.runUntil("the new setting", altered::isDone);
        assertThat(altered.join().error()).isEqualTo(ErrorCode.NONE);
    }

    private void awaitReplicas(Integer... ids) {
        time.runUntil(
                "the replicas " + List.of(ids),
                () -> cluster.partition(0).replicas().equals(List.of(ids)));
    }
}
