package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.Acks;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Failovers that are known to lose data in replicated logs, step by step. Partition 0 starts with broker 1 as its
 * leader.
 */
class FailoverScenariosTest {
    private final SimCluster cluster = new SimCluster(7, false);
    private final Timeline time = cluster.time;
    private final ObservedLog observed = cluster.observedLog(0);

    @BeforeEach
    void writeSomething() {
        awaitProgress();
    }

    @AfterEach
    void nothingIsLost() {
        cluster.healAndVerify();
    }

    @Test
    void aKilledLeaderIsReplacedLongBeforeItsSessionTimesOut() {
        cluster.broker(1).kill();
        time.runFor(500);

        assertThat(cluster.partition(0).leader()).isEqualTo(2);
    }

    @Test
    void aFrozenLeaderIsReplacedWhenItsSessionTimesOut() {
        cluster.quorum.losesReplies = false;
        cluster.broker(1).process().pause();
        time.runFor(1500);
        assertThat(cluster.partition(0).leader()).isEqualTo(1);

        time.runFor(1500);
        assertThat(cluster.partition(0).leader()).isEqualTo(2);
    }

    @Test
    void aLeaderThatFrozeAlongWithTheControllerIsNotWaitedForTwice() {
        cluster.quorum.losesReplies = false;
        cluster.quorum.failOverTo(1);
        time.runFor(3000);
        cluster.broker(1).process().pause();
        cluster.quorum.failOverTo(2);
        time.runFor(1800);

        assertThat(cluster.partition(0).leader()).isEqualTo(2);
    }

    @Test
    void theBrokerOfADeposedControllerKeepsItsPartitionsIfItShowsUp() {
        for (int nodeId : List.of(1, 2)) {
            cluster.quorum.failOverTo(nodeId);
            time.runFor(3000);
        }

        assertThat(cluster.partition(0).leaderEpoch()).isZero();
    }

    @Test
    void aPausedControllerFencesNobody() {
        cluster.quorum.pause();
        time.runFor(10_000);
        cluster.quorum.elect();
        time.runFor(3000);

        assertThat(cluster.partition(0).leaderEpoch()).isZero();
    }

    @Test
    void leadersKeepServingWhileTheQuorumIsDown() {
        cluster.quorum.stop();
        time.runFor(10_000);

        awaitProgress();
    }

    @Test
    void aFollowerRestartedJustBeforeItsLeaderDiesKeepsWhatItConfirmed() {
        cluster.broker(3).kill();
        awaitIsr(1, 2);
        awaitProgress();
        cluster.broker(2).kill();
        cluster.broker(2).start();
        cluster.broker(1).replaceDisk();
    }

    @Test
    void threeQuickLeadersWithUnreplicatedTailsEndUpIdentical() {
        for (int round = 0; round < 3; round++) {
            int leader = cluster.partition(0).leader();
            cluster.network.unplug(leader);
            time.runUntil(
                    "a successor",
                    () -> cluster.partition(0).hasLeader()
                            && cluster.partition(0).leader() != leader);
            cluster.network.plugIn(leader);
            time.runUntil("its return", () -> cluster.partition(0).isr().contains(leader));
        }

        assertThat(cluster.partition(0).leaderEpoch()).isGreaterThanOrEqualTo(3);
    }

    @Test
    void aFollowerCountsUntilTheControllerHasRemovedIt() {
        cluster.quorum.stop();
        cluster.broker(3).process().pause();
        time.runFor(500);
        int acknowledged = observed.acknowledged();
        time.runFor(3 * SimCluster.MAX_LAG_MS);
        assertThat(observed.acknowledged()).isEqualTo(acknowledged);

        cluster.quorum.elect();
        awaitProgress();
    }

    @Test
    void aJoinerCountsBeforeItsLeaderHearsThatItWasAdmitted() {
        cluster.network.cut(1, 2);
        awaitIsr(1, 3);
        awaitProgress();
        cluster.network.restoreLinks();
        // The leader cannot link again while it hears no controller, so its one proposal must commit.
        cluster.quorum.losesReplies = false;
        SimQuorum.HOSTS.forEach(host -> cluster.network.cut(host, 1));
        awaitIsr(1, 2, 3);

        cluster.network.cut(1, 2);
        time.runFor(300);
        cluster.broker(1).kill();
        time.runUntil("the joiner to lead", () -> cluster.partition(0).leader() == 2);
    }

    @Test
    void aLaggingFollowerLeavesTheIsrAndComesBack() {
        cluster.network.cut(1, 3);
        awaitIsr(1, 2);
        assertThat(cluster.quorum.image().isActive(3)).isTrue();

        cluster.network.restoreLinks();
        awaitIsr(1, 2, 3);
    }

    @Test
    void theLastIsrMemberIsNotElectedAfterAPowerLossWhileAnElrMemberIsAway() {
        cluster.network.unplug(3);
        awaitIsr(1, 2);
        awaitProgress();
        cluster.network.unplug(2);
        awaitIsr(1);
        cluster.broker(1).losePower();
        cluster.broker(1).start();
        cluster.network.plugIn(3);
        time.runFor(10_000);

        assertThat(cluster.partition(0).hasLeader())
                .as("only broker 2 is known to be complete")
                .isFalse();
    }

    @Test
    void aBrokerWithANewDiskRegistersOnceItsOldSessionEndsHoweverLongTheQuorumIsDown() {
        cluster.network.unplug(1);
        cluster.replaceDisk(cluster.broker(1));
        cluster.broker(1).start();
        time.runFor(300);
        cluster.quorum.stop();
        time.runFor(20_000);
        cluster.quorum.elect();

        time.runUntil("its admission", cluster.broker(1)::isServing);
    }

    @Test
    void aControlledShutdownMovesLeadershipFirst() {
        cluster.broker(1).stop();

        assertThat(cluster.quorum.image().broker(1).state()).isEqualTo(RegisteredBroker.State.STOPPED);
        assertThat(cluster.partition(0).leader()).isEqualTo(2);
    }

    @Test
    void aBatchThatOvertakesARefusedOneIsToldToRetryAndNotThatItIsOutOfOrder() {
        assertThat(append(1000, 0)).isEqualTo(ErrorCode.NONE);
        cluster.broker(2).kill();
        cluster.broker(3).kill();
        time.runFor(500);
        assertThat(List.of(append(1000, 1), append(2000, 0))).containsOnly(ErrorCode.NOT_ENOUGH_REPLICAS);

        cluster.heal();
        awaitProgress();
        assertThat(List.of(append(1000, 2), append(1000, 3), append(2000, 1)))
                .containsOnly(ErrorCode.NOT_LEADER_OR_FOLLOWER);
        assertThat(List.of(append(1000, 1), append(1000, 2), append(2000, 0), append(2000, 1)))
                .containsOnly(ErrorCode.NONE);
        assertThat(append(1000, 9)).isEqualTo(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
    }

    @Test
    void aFormerReplicaOfACompactedTopicBringsNoDeletedKeyBack() {
        var operator = new SimOperator(cluster);
        var table = new SimCompactedTopic(cluster, false);
        time.runFor(3000);
        cluster.broker(3).kill();
        operator.reassign(SimCompactedTopic.TOPIC, 0, List.of(1, 2));
        table.deleteEveryKey();
        table.verify();

        operator.reassign(SimCompactedTopic.TOPIC, 0, List.of(1, 2, 3));
        time.runFor(500);
        cluster.broker(3).start();
        time.runUntil(
                "its return",
                () -> cluster.quorum
                        .image()
                        .topic(SimCompactedTopic.TOPIC)
                        .partition(0)
                        .isr()
                        .contains(3));

        table.verify();
    }

    @Test
    void aDeletionThatIsRepeatedSparesANewerTopicOfThatName() {
        cluster.createTopic("again", List.of(List.of(1, 2)), Map.of());
        var deleted = cluster.broker(3).core().topics().delete(Permissions.unrestricted(), "again", 30_000);
        cluster.quorum.onCommit(() -> {
            cluster.invariants.onCommit();
            SimQuorum.HOSTS.forEach(host -> cluster.network.cut(host, 3));
        });
        time.runUntil("the deletion", () -> cluster.quorum.image().topic("again") == null);
        cluster.quorum.onCommit(cluster.invariants::onCommit);
        cluster.createTopic("again", List.of(List.of(1, 2)), Map.of());

        cluster.quorum.failOver();
        cluster.network.restoreLinks();
        time.runUntil("the answer", deleted::isDone);

        assertThat(deleted.join().error()).isEqualTo(ErrorCode.NONE);
        assertThat(cluster.quorum.image().topic("again")).isNotNull();
    }

    @Test
    void aDelayedRegistrationOfADeadProcessIsIgnored() {
        cluster.broker(3).kill();
        SimQuorum.HOSTS.forEach(host -> cluster.network.cut(3, host));
        cluster.broker(3).start();
        time.runFor(5000);
        cluster.network.holdMessagesOf(cluster.broker(3).process());
        cluster.broker(3).kill();
        cluster.network.restoreLinks();
        cluster.broker(3).start();
        time.runUntil("its return", cluster.broker(3)::isServing);
        cluster.broker(3).kill();
        time.runFor(500);
        long epoch = cluster.quorum.image().broker(3).epoch();

        cluster.network.holdMessagesOf(null);
        time.runFor(500);

        assertThat(cluster.quorum.image().broker(3).epoch()).isEqualTo(epoch);
    }

    @Test
    void aReassignmentKeepsACrashedReplicaInTheLastKnownElrWhileTooFewAreInSync() {
        cluster.broker(3).kill();
        awaitProgress();
        new SimOperator(cluster).reassign(SimCluster.TOPIC, 0, List.of(3, 2));
        time.runUntil("the move", () -> cluster.partition(0).reassignment() != null);

        cluster.network.unplug(2);
        cluster.broker(2).replaceDisk();
        cluster.broker(1).kill();
        cluster.broker(1).start();
        time.runUntil("its return", cluster.broker(1)::isServing);

        assertThat(cluster.partition(0).lastKnownElr()).contains(1);
    }

    private ErrorCode append(long producerId, int sequence) {
        var reply = cluster.broker(1)
                .core()
                .produce()
                .append(cluster.topic(), 0, SimProducer.batch(producerId, sequence, 0, 0), Acks.ALL, 5000);
        time.runUntil("the reply", reply::isDone);
        return reply.join().error();
    }

    private void awaitProgress() {
        int before = observed.acknowledged();
        time.runUntil("acknowledged writes", () -> observed.acknowledged() > before + 20);
    }

    private void awaitIsr(Integer... ids) {
        time.runUntil(
                "the ISR " + List.of(ids), () -> cluster.partition(0).isr().equals(List.of(ids)));
    }
}
