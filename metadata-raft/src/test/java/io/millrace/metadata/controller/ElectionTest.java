package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.proto.IsrProposal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ElectionTest {
    private final DecisionFixture cluster = DecisionFixture.withPartition(Map.of());

    @Test
    void aFencedLeaderIsReplacedFromTheIsr() {
        cluster.fence(1);

        assertThat(cluster.partition())
                .isEqualTo(new Partition(
                        List.of(1, 2, 3), List.of(2, 3), List.of(), List.of(1, 2, 3), 2, 1, 1, 2, true, null));
    }

    @Test
    void onlyALiveLeaderShrinksTheLastKnownElr() {
        cluster.fence(1);
        cluster.propose(cluster.proposal(2, 3));

        assertThat(cluster.partition().lastKnownElr()).containsExactly(2, 3);
    }

    @Test
    void aReplicaThatLeavesAnIsrBelowItsMinimumJoinsTheElr() {
        cluster.fence(3, 2, 1);
        cluster.unfence(3);
        assertThat(cluster.partition().hasLeader())
                .as("3 left while others could still commit")
                .isFalse();

        cluster.restartCleanly(2);
        assertThat(cluster.partition().leader()).isEqualTo(2);
        assertThat(cluster.partition().elr()).containsExactly(1);

        cluster.propose(cluster.proposal(2, 3));
        assertThat(cluster.partition().elr()).isEmpty();
    }

    @Test
    void theLastReplicaStandingIsNotTrustedAfterACrash() {
        cluster.fence(3, 2);
        cluster.restartAfterCrash(1);
        cluster.report(1, 0, 100);
        assertThat(cluster.partition().hasLeader()).isFalse();

        cluster.unfence(2);
        assertThat(cluster.partition().leader()).isEqualTo(2);
    }

    @Test
    void theOnlyOtherCopyIsWaitedForEvenIfItCrashedAndNeverCaughtUp() {
        cluster.fence(3, 2);
        BrokerDecisions.register(cluster.draft, DecisionFixture.registration(2, null, 0, false), -1, false);
        cluster.propose(cluster.proposal(1));

        cluster.restart(1, 7, -1, false);
        cluster.report(1, -1, 0);

        assertThat(cluster.partition().hasLeader()).isFalse();
        assertThat(cluster.partition().lastKnownElr()).contains(2);
    }

    @Test
    void ofEqualLogsOneInTheLastKnownElrWins() {
        cluster.fence(1);
        cluster.propose(cluster.proposal(2, 3));
        List.of(1, 2, 3).forEach(cluster::restartAfterCrash);

        List.of(1, 2, 3).forEach(id -> cluster.report(id, 0, 500));

        assertThat(cluster.partition().leader()).isEqualTo(2);
    }

    @Test
    void aCleanShutdownDoesNotCountOnANewOrDamagedDisk() {
        cluster.fence(3, 2, 1);
        cluster.restart(1, 7, cluster.image().broker(1).epoch(), false);
        cluster.restart(2, 0, cluster.image().broker(2).epoch(), true);

        assertThat(cluster.partition().hasLeader()).isFalse();
        assertThat(cluster.partition().elr()).isEmpty();
    }

    @Test
    void aReplicaThatSyncsBeforeAcknowledgingSurvivesACrash() {
        var syncing = DecisionFixture.withPartition(Map.of("flush.messages", "1"));
        syncing.fence(3, 2, 1);
        syncing.restartAfterCrash(1);

        assertThat(syncing.partition().leader()).isEqualTo(1);
    }

    @Test
    void aRestartedLeaderLeadsOnlyUnderANewEpoch() {
        cluster.fence(3, 2);
        cluster.restartCleanly(1);

        assertThat(cluster.partition().leader()).isEqualTo(1);
        assertThat(cluster.partition().leaderEpoch()).isPositive();
    }

    @Test
    void afterEveryReplicaCrashedAllLogsAreComparedByEpochThenLength() {
        cluster.fence(1, 2, 3);
        List.of(1, 2, 3).forEach(cluster::restartAfterCrash);
        cluster.report(1, 0, 900);
        cluster.report(2, 1, 500);
        assertThat(cluster.partition().hasLeader()).isFalse();

        cluster.report(3, 1, 501);
        assertThat(cluster.partition().leader()).isEqualTo(3);
    }

    @Test
    void aLogReportIsDroppedWhenItsBrokerRestarts() {
        cluster.fence(1, 2, 3);
        List.of(1, 2, 3).forEach(cluster::restartAfterCrash);
        cluster.report(1, 0, 900);
        cluster.restartAfterCrash(1);
        cluster.report(2, 0, 500);
        cluster.report(3, 0, 400);
        assertThat(cluster.partition().hasLeader()).isFalse();

        cluster.report(1, 0, 10);
        assertThat(cluster.partition().leader()).isEqualTo(2);
    }

    @Test
    void anUncleanElectionTakesTheBestAvailableLog() {
        var unclean = DecisionFixture.withPartition(Map.of("unclean.leader.election.enable", "true"));
        unclean.fence(3, 2, 1);
        unclean.restartAfterCrash(2);
        unclean.restartAfterCrash(3);
        unclean.report(3, 0, 5);
        assertThat(unclean.partition().hasLeader()).isFalse();

        unclean.report(2, 0, 7);
        assertThat(unclean.partition().leader()).isEqualTo(2);
        assertThat(unclean.partition().elr()).isEmpty();
    }

    @Test
    void aFollowerThatRestartedDoesNotJoinOnItsFormerProgress() {
        cluster.propose(cluster.proposal(1, 2));
        IsrProposal delayed = cluster.proposal(1, 2, 3);
        cluster.restart(3, 7, -1, false);
        cluster.propose(delayed);

        assertThat(cluster.partition().isr()).containsExactly(1, 2);
        assertThat(cluster.partition().partitionEpoch())
                .as("the leader's answer")
                .isGreaterThan(delayed.getPartitionEpoch());
    }

    @Test
    void aProposalForAnEarlierPartitionEpochChangesNothing() {
        IsrProposal delayed = cluster.proposal(1, 3);
        cluster.fence(3);
        Partition before = cluster.partition();
        cluster.propose(delayed);

        assertThat(cluster.partition()).isEqualTo(before);
    }
}
