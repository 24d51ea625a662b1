package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.proto.ElectLeaders;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.proto.PartitionResult;
import io.millrace.metadata.proto.Reassign;
import io.millrace.metadata.proto.ReplicaList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One partition on brokers 1 to 3, which needs two in sync. Brokers 4 and 5 are empty. */
class ReassignmentDecisionsTest {
    private static final PartitionName NAME =
            PartitionName.newBuilder().setTopic("t").build();

    private final DecisionFixture cluster = DecisionFixture.withPartition(Map.of());

    @BeforeEach
    void addBrokers() {
        cluster.restartAfterCrash(4);
        cluster.restartAfterCrash(5);
    }

    @Test
    void oldReplicasStayUntilEveryNewOneIsInSync() {
        reassign(4, 5, 3);
        cluster.propose(cluster.proposal(1, 2, 3, 4));
        assertThat(cluster.partition().replicas()).containsExactly(4, 5, 3, 1, 2);
        assertThat(cluster.partition().adding()).containsExactly(4, 5);
        assertThat(cluster.partition().removing()).containsExactly(1, 2);
        assertThat(cluster.partition().leader()).isEqualTo(1);

        cluster.propose(cluster.proposal(1, 2, 3, 4, 5));

        assertThat(cluster.partition().replicas()).containsExactly(4, 5, 3);
        assertThat(cluster.partition().leader()).isEqualTo(4);
        assertThat(cluster.image().reassigning()).isEmpty();
    }

    @Test
    void removingAFollowerStartsALeaderEpoch() {
        reassign(1, 2);

        assertThat(cluster.partition().replicas()).containsExactly(1, 2);
        assertThat(cluster.partition().leaderEpoch()).isEqualTo(1);
    }

    @Test
    void theOnlyReplicasInSyncAreNotRemoved() {
        cluster.fence(2);
        reassign(1, 2);
        assertThat(cluster.partition().isr()).containsExactly(1, 3);

        cluster.unfence(2);
        cluster.propose(cluster.proposal(1, 2, 3));

        assertThat(cluster.partition().replicas()).containsExactly(1, 2);
    }

    @Test
    void emptyReplicasDoNotRaiseTheMinimum() {
        reassign(1);
        reassign(1, 2, 3);
        assertThat(cluster.partition().isUnderMinIsr()).isFalse();

        cluster.propose(cluster.proposal(1, 2, 3));

        assertThat(cluster.partition().minIsr()).isEqualTo(2);
    }

    @Test
    void cancellingGoesBackToTheFirstReplicasHoweverOftenTheTargetChanged() {
        reassign(4, 2, 3);
        reassign(5, 2, 3);
        assertThat(cluster.partition().replicas()).doesNotContain(4);

        assertThat(cancel()).isEmpty();

        assertThat(cluster.partition().replicas()).containsExactly(1, 2, 3);
        assertThat(cancel()).isEqualTo("NO_REASSIGNMENT_IN_PROGRESS");
    }

    @Test
    void cancellingWaitsWhileANewReplicaHoldsWhatTheOldOnesLack() {
        reassign(4, 5, 3);
        cluster.propose(cluster.proposal(1, 4));

        cancel();
        assertThat(cluster.partition().isr()).containsExactly(1, 4);

        cluster.propose(cluster.proposal(1, 2, 4));
        assertThat(cluster.partition().replicas()).containsExactly(1, 2, 3);
    }

    @Test
    void aBadPlanChangesNothing() {
        long version = cluster.image().version();
        var elsewhere = item(4, 5, 1).setName(NAME.toBuilder().setPartition(7));

        assertThat(submit(item(1, 2, 9)).message()).contains("t-0", "Broker 9 is not registered");
        assertThat(submit(item(1, 2, 2)).message()).contains("name a broker twice");
        assertThat(submit(item()).message()).contains("at least one replica");
        assertThat(submit(item(4, 5, 1), item(1, 2, 4)).message()).contains("named twice");
        assertThat(submit(item(4, 5, 1), elsewhere).message()).contains("no partition 7");
        assertThat(cluster.image().version()).isEqualTo(version);
    }

    @Test
    void aDrainingBrokerIsGivenNothingAndADrainThatCannotEndIsRefused() {
        assertThat(BrokerDecisions.drain(cluster.draft, 4, true).isOk()).isTrue();
        assertThat(submit(item(1, 2, 4)).message()).contains("Broker 4 is being drained");
        assertThat(ReplicaPlacer.place(cluster.image(), 20, 3).value()).noneMatch(replicas -> replicas.contains(4));

        BrokerDecisions.drain(cluster.draft, 5, true);

        assertThat(BrokerDecisions.drain(cluster.draft, 1, true).message())
                .contains("t-0 needs 3", "2 running broker(s)");
        assertThat(cluster.image().broker(1).draining()).isFalse();
    }

    @Test
    void aRunningBrokerIsUnregisteredOnlyIfItIsEmptyAndNoVoter() {
        assertThat(BrokerDecisions.unregister(cluster.draft, 1, false, false).message())
                .contains("drain it first");
        assertThat(BrokerDecisions.unregister(cluster.draft, 4, true, false).message())
                .contains("it is a voter");
        assertThat(BrokerDecisions.unregister(cluster.draft, 9, false, false).error())
                .isEqualTo(ErrorCode.BROKER_ID_NOT_REGISTERED);

        assertThat(BrokerDecisions.unregister(cluster.draft, 4, false, false).isOk())
                .isTrue();
        assertThat(cluster.image().broker(4)).isNull();
    }

    @Test
    void anUnregisteredBrokerThatComesBackWithANewDiskIsNotTrusted() {
        cluster.fence(3, 2, 1);
        BrokerDecisions.unregister(cluster.draft, 1, false, false);

        cluster.restart(1, 7, -1, false);

        assertThat(cluster.partition().hasLeader()).isFalse();
    }

    @Test
    void thePreferredReplicaIsElectedOnlyWhileItIsInSync() {
        assertThat(elect(false)).isEqualTo("ELECTION_NOT_NEEDED");
        cluster.fence(1);
        cluster.unfence(1);
        assertThat(elect(false)).isEqualTo("PREFERRED_LEADER_NOT_AVAILABLE");

        cluster.propose(cluster.proposal(1, 2, 3));

        assertThat(elect(false)).isEmpty();
        assertThat(cluster.partition().leader()).isEqualTo(1);
    }

    @Test
    void anUncleanElectionOnRequestTakesTheBestRunningReplica() {
        assertThat(elect(true)).isEqualTo("ELECTION_NOT_NEEDED");
        cluster.fence(3, 2, 1);
        assertThat(elect(true)).isEqualTo("ELIGIBLE_LEADERS_NOT_AVAILABLE");
        cluster.restartAfterCrash(2);
        cluster.restartAfterCrash(3);
        cluster.report(2, 0, 5);
        cluster.report(3, 0, 7);
        assertThat(cluster.partition().hasLeader()).isFalse();

        assertThat(elect(true)).isEmpty();

        assertThat(cluster.partition().leader()).isEqualTo(3);
    }

    @Test
    void aSnapshotKeepsReassignmentsDrainsAndFormerBrokers() {
        reassign(4, 2, 3);
        BrokerDecisions.drain(cluster.draft, 1, true);
        BrokerDecisions.unregister(cluster.draft, 5, false, false);
        ClusterImage image = cluster.image();

        ClusterImage loaded = MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(image));

        assertThat(loaded.topics()).containsExactlyElementsOf(image.topics());
        assertThat(loaded.brokers()).containsExactlyElementsOf(image.brokers());
        assertThat(loaded.reassigning()).hasSize(1);
        assertThat(loaded.rebalanceState()).isEqualTo(RebalanceState.AUTOMATIC);
        assertThat(loaded.lastKnownBroker(5)).isNotNull().isEqualTo(image.lastKnownBroker(5));
    }

    private void reassign(Integer... target) {
        assertThat(submit(item(target)).value())
                .allMatch(result -> result.getError().isEmpty());
    }

    private String cancel() {
        return submit(Reassign.Item.newBuilder().setName(NAME)).value().get(0).getError();
    }

    private String elect(boolean unclean) {
        var request = ElectLeaders.newBuilder()
                .setUnclean(unclean)
                .addPartitions(NAME)
                .build();
        return ElectionDecisions.elect(cluster.draft, request, cluster.uncleanRecovery, false)
                .value()
                .get(0)
                .getError();
    }

    private static Reassign.Item.Builder item(Integer... target) {
        return Reassign.Item.newBuilder()
                .setName(NAME)
                .setTarget(ReplicaList.newBuilder().addAllBrokerIds(List.of(target)));
    }

    private Outcome<List<PartitionResult>> submit(Reassign.Item.Builder... items) {
        var plan = Reassign.newBuilder().setAllowFactorChange(true);
        Arrays.stream(items).forEach(plan::addItems);
        return ReassignmentDecisions.reassign(cluster.draft, plan.build(), false);
    }
}
