package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.storage.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Disks that flip bits and fail. Partition 0 starts with broker 1 as its leader. */
class DiskScenariosTest {
    private static final TopicPartition FIRST = new TopicPartition(SimCluster.TOPIC, 0);

    private final SimCluster cluster = new SimCluster(3, false);
    private final Timeline time = cluster.time;
    private final SimBroker leader = cluster.broker(1);

    @BeforeEach
    void writeSeveralSegments() {
        time.runUntil("four segments", () -> leader.disks().segments(FIRST).size() > 3);
    }

    @AfterEach
    void nothingIsLost() {
        cluster.healAndVerify();
    }

    /**
     * The positions are in a batch's base offset, length, leader epoch, magic, CRC, last offset delta, producer id and
     * first record.
     */
    @ParameterizedTest
    @ValueSource(ints = {7, 11, 15, 16, 18, 26, 50, 64})
    void aLeaderWithAFlippedBitResignsAndIsRepaired(int position) {
        leader.disks().flip(leader.disks().segments(FIRST).get(1), position, 0);

        new SimReader(cluster, SimCluster.TOPIC, 0).readToTheEnd();

        time.runUntil("its resignation", () -> cluster.partition(0).leader() == 2);
        assertThat(cluster.partition(1).leaderEpoch()).isZero();
        time.runUntil("its return", () -> cluster.partition(0).isr().contains(1));
        time.runUntil("the intact segments' removal", () -> damagedFileCount(leader) == 1);
    }

    @Test
    void aNewReplicaIsNotFilledFromADamagedLeader() {
        leader.disks().flip(leader.disks().segments(FIRST).get(1), 64, 0);
        cluster.broker(3).replaceDisk();
        cluster.broker(3).start();

        time.runUntil(
                "the repair",
                () -> damagedFileCount(leader) > 0 && cluster.partition(0).isr().size() == 3);
    }

    @Test
    void aDamagedReplicaKeepsLeadingUntilAnotherCan() {
        cluster.broker(2).stop();
        cluster.broker(3).stop();
        leader.disks().flip(leader.disks().segments(FIRST).get(1), 64, 0);

        assertThat(fetch(0).error()).isEqualTo(ErrorCode.NONE);
        var reader = new SimReader(cluster, SimCluster.TOPIC, 0);
        time.runFor(5000);

        assertThat(cluster.partition(0).leader()).isOne();
        assertThat(damagedFileCount(leader)).isZero();
        assertThat(fetch(cluster.observedLog(0).endOffset() - 1).error()).isEqualTo(ErrorCode.NONE);
        cluster.heal();
        reader.readToTheEnd();
        time.runUntil("the repair", () -> damagedFileCount(leader) > 0);
    }

    @Test
    void aFailedDirectoryTakesOnlyItsOwnReplicasOffline() {
        leader.disks().failDirectory();
        int lost = leader.hasDirectory(SimCluster.TOPIC, 0) ? 1 : 0;

        time.runUntil(
                "the replica to leave", () -> !cluster.partition(lost).isr().contains(1));
        time.runFor(3000);
        assertThat(cluster.partition(lost).isr()).containsExactlyInAnyOrder(2, 3);
        assertThat(cluster.partition(1 - lost).isr()).contains(1);
        assertThat(cluster.partition(1 - lost).leaderEpoch()).isZero();

        leader.kill();
        leader.start();
        time.runUntil(
                "the other replica's return",
                () -> leader.isServing() && cluster.partition(1 - lost).isr().contains(1));
        time.runFor(3000);
        assertThat(cluster.partition(lost).isr()).doesNotContain(1);
    }

    @Test
    void aReplicaThatFsyncsIsNotTrustedOnceItHasTrimmedItsLog() {
        var syncing = new SimCluster(3, true);
        SimBroker flipped = syncing.broker(1);
        syncing.time.runUntil("a write", () -> syncing.observedLog(0).acknowledged() > 0);
        syncing.brokers.forEach(SimBroker::kill);
        flipped.disks().flip(flipped.disks().segments(FIRST).get(0), 64, 0);

        flipped.start();
        syncing.time.runFor(3000);

        assertThat(syncing.partition(0).hasLeader()).isFalse();
        syncing.healAndVerify();
    }

    private long damagedFileCount(SimBroker broker) {
        return broker.disks().files(FIRST).stream()
                .filter(file -> file.toString().endsWith(".damaged"))
                .count();
    }

    private Outcome<FetchedRecords> fetch(long offset) {
        var wanted = new FetchPosition(cluster.topic(), 0, -1, offset, -1, 1000);
        var outcomes = leader.core().fetchService().fetch(wanted, new FetchLimits(0, 1, 1000));
        time.runUntil("an answer", outcomes::isDone);
        return outcomes.join().get(0);
    }
}
