package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.BalancerPlan;
import io.millrace.metadata.balance.PlannedReassignment;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ChangeFactor;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private final BalancerFixture cluster = new BalancerFixture(1, 4, 0);

    @Test
    void aSmallSkewIsLeftAloneUntilSomeoneAsks() {
        cluster.addTopic(List.of(List.of(1, 2), List.of(2, 1), List.of(3, 1), List.of(4, 2)), false);
        assertThat(cluster.settle()).isEmpty();

        cluster.requestRebalance();

        assertThat(cluster.settle()).hasSize(2);
    }

    @Test
    void theSmallestPartitionsOfATopicAreReassigned() {
        Topic topic = cluster.addTopic(Collections.nCopies(4, List.of(1)), false);
        cluster.sizes.put(new PartitionId(topic.id(), 2), 1_000_000L);

        assertThat(cluster.settle()).extracting(planned -> planned.id().index()).containsExactlyInAnyOrder(0, 1, 3);
    }

    @Test
    void onlyAFewCopiesRunAtOnce() {
        cluster.addTopic(Collections.nCopies(100, List.of(1)), false);

        BalancerPlan plan = cluster.plan();

        assertThat(plan.reassignments()).hasSize(4 * BalancerFixture.SETTINGS.reassignmentsPerBroker());
        assertThat(plan.partial()).isTrue();
        plan.reassignments().forEach(planned -> ReassignmentDecisions.start(cluster.fixture.draft, planned));
        assertThat(cluster.plan().reassignments()).isEmpty();
    }

    @Test
    void aDisabledBalancerRebalancesOnlyOnRequestButStillDrains() {
        cluster.settings = new BalanceSettings(false, true, 1, 0, 2, 90, 0, 0, 1, 40);
        cluster.addTopic(Collections.nCopies(8, List.of(1, 2)), false);
        assertThat(cluster.settle()).isEmpty();

        BrokerDecisions.drain(cluster.fixture.draft, 1, true);
        assertThat(cluster.settle())
                .hasSize(8)
                .allMatch(each -> each.reassignment().cause() == PartitionReassignment.Cause.DRAIN);
        assertThat(cluster.gap(cluster::replicasOn)).isEqualTo(4);

        cluster.requestRebalance();
        cluster.settle();
        assertThat(cluster.gap(cluster::replicasOn)).isEqualTo(1);
    }

    @Test
    void nothingIsReassignedWhileABrokerIsBrieflyDownOrHasJustReturned() {
        cluster.addTopic(Collections.nCopies(8, List.of(1, 2)), false);
        cluster.fixture.fence(2);
        assertThat(cluster.plan().reassignments()).isEmpty();
        assertThat(cluster.plan().blockers()).singleElement().asString().contains("brokers [2]");

        cluster.fixture.unfence(2);
        cluster.steadyMs.put(2, 0L);
        assertThat(cluster.plan().reassignments()).isEmpty();

        cluster.steadyMs.clear();
        assertThat(cluster.plan().reassignments()).isNotEmpty();
    }

    @Test
    void aBrokerThatIsDownAndHoldsNothingIsNotWaitedFor() {
        cluster.addTopic(Collections.nCopies(9, List.of(1, 2)), false);
        cluster.fixture.fence(4);

        cluster.settle();

        assertThat(List.of(1, 2, 3)).map(cluster::replicasOn).containsOnly(6L);
    }

    @Test
    void repairHoldsBackWhenTooMuchOfTheClusterIsGone() {
        cluster.addTopic(List.of(List.of(1, 3), List.of(2, 4)), true);
        cluster.lose(1);
        cluster.lose(2);

        assertThat(cluster.settle()).isEmpty();
        assertThat(cluster.plan().blockers()).hasSize(2).allMatch(hold -> hold.contains("2 of 4 brokers are down"));

        BrokerDecisions.unregister(cluster.fixture.draft, 1, false, false);
        cluster.settle();
        assertThat(cluster.replicasOn(1) + cluster.replicasOn(2)).isZero();
    }

    @Test
    void repairHoldsBackWhenTheDisksWouldFill() {
        Topic topic = cluster.addTopic(List.of(List.of(1, 2, 3)), false);
        cluster.sizes.put(new PartitionId(topic.id(), 0), 950L);
        cluster.capacities.put(4, 1000L);
        cluster.lose(1);

        assertThat(cluster.settle()).isEmpty();
        assertThat(cluster.plan().blockers())
                .containsExactly("Repair for broker 1 is held back: the disks would be more than 90% full (t0-0).");
    }

    @Test
    void aReassignmentToABrokerThatDiesIsCancelledAndMadeElsewhere() {
        cluster.addTopic(List.of(List.of(1, 2)), true);
        BrokerDecisions.drain(cluster.fixture.draft, 1, true);
        PlannedReassignment first = cluster.plan().reassignments().get(0);
        ReassignmentDecisions.start(cluster.fixture.draft, first);

        cluster.lose(3);
        cluster.settle();

        assertThat(first.reassignment().target()).containsExactly(3, 2);
        assertThat(cluster.partitions().get(0).replicas()).containsExactly(4, 2);
    }

    @Test
    void aBrokerOverloadedByReadersShedsLeadersAndCopiesNothing() {
        Topic topic = addEvenTopic();
        IntStream.of(0, 4, 8).forEach(index -> cluster.readRates.put(new PartitionId(topic.id(), index), 1000L));

        List<PlannedReassignment> reassignments = cluster.settle();

        assertThat(reassignments)
                .isNotEmpty()
                .allMatch(each ->
                        each.reassignment().cause() == PartitionReassignment.Cause.TRAFFIC && each.bytes() == 0);
        assertThat(IntStream.of(0, 4, 8)
                        .map(index -> cluster.partitions().get(index).leader())
                        .distinct())
                .hasSize(3);
        assertThat(cluster.gap(cluster::ledBy)).isZero();
    }

    @Test
    void replicasAreSwappedWhereLeadersCannotBe() {
        Topic topic = cluster.addTopic(
                IntStream.range(0, 12).mapToObj(index -> List.of(index % 4 + 1)).toList(), false);
        IntStream.of(0, 4, 8).forEach(index -> cluster.writeRates.put(new PartitionId(topic.id(), index), 1000L));

        cluster.settle();

        assertThat(IntStream.of(0, 4, 8)
                        .map(index -> cluster.partitions().get(index).leader())
                        .distinct())
                .hasSize(3);
        assertThat(cluster.gap(cluster::replicasOn)).isZero();
    }

    @Test
    void oneBusyPartitionIsNotPassedAround() {
        cluster.readRates.put(new PartitionId(addEvenTopic().id(), 0), 1000L);

        assertThat(cluster.settle()).isEmpty();
        assertThat(cluster.plan().blockers()).singleElement().asString().startsWith("Broker 1 stays overloaded");
    }

    @Test
    void aBurstIsNotAnOverload() {
        Topic topic = addEvenTopic();
        IntStream.of(0, 4, 8).forEach(index -> cluster.readRates.put(new PartitionId(topic.id(), index), 1000L));

        BalancerPlan plan = Balancer.next(cluster.image(), cluster.load(Set.of()), cluster.settings);

        assertThat(plan.hotBrokers()).containsExactly(1);
        assertThat(plan.reassignments()).isEmpty();
    }

    @Test
    void aDiskThatIsNearlyFullIsRelieved() {
        addEvenTopic();
        long capacity = cluster.usedBytes(1) + 10;
        cluster.capacities.put(1, capacity);

        assertThat(cluster.settle()).anyMatch(each -> each.reassignment().cause() == PartitionReassignment.Cause.DISK);
        assertThat(cluster.usedBytes(1)).isLessThan(capacity * 91 / 100);
    }

    @Test
    void internalTopicsGrowWithTheClusterAsFarAsTheirFactor() {
        var small = new BalancerFixture(1, 1, 0);
        small.internalFactors.put(
                small.addTopic(Collections.nCopies(6, List.of(1)), false).name(), 3);

        for (int factor : List.of(2, 3, 3)) {
            small.join(null);
            small.settle();
            assertThat(small.partitions()).allMatch(each -> each.isr().size() == factor);
        }
    }

    @Test
    void theFactorChangesBothWaysOrIsRefusedWhole() {
        addEvenTopic();

        assertThat(changeFactor(5).message()).contains("only 4 are running");
        assertThat(changeFactor(0).error()).isEqualTo(ErrorCode.INVALID_REPLICATION_FACTOR);
        assertThat(cluster.image().reassigning()).isEmpty();
        for (int factor : List.of(4, 2)) {
            assertThat(changeFactor(factor).isOk()).isTrue();
            cluster.settle();
            assertThat(cluster.partitions())
                    .allMatch(each ->
                            each.replicas().size() == factor && each.isr().size() == factor);
            assertThat(cluster.gap(cluster::ledBy)).isZero();
        }
    }

    private Outcome<Done> changeFactor(int factor) {
        return ReassignmentDecisions.changeFactor(
                cluster.fixture.draft,
                ChangeFactor.newBuilder().setTopic("t0").setFactor(factor).build(),
                cluster.load(Set.of()),
                cluster.settings);
    }

    private Topic addEvenTopic() {
        return cluster.addTopic(
                IntStream.range(0, 12)
                        .mapToObj(index -> List.of(
                                index % 4 + 1,
                                (index + 1 + index / 4) % 4 + 1,
                                (index + 1 + (index / 4 + 1) % 3) % 4 + 1))
                        .toList(),
                false);
    }
}
