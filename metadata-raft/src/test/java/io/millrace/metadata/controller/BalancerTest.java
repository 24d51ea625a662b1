package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.Plan;
import io.millrace.metadata.balance.PlannedMove;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ChangeFactor;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private final Terrain terrain = new Terrain(1, 4, 0);

    @Test
    void aSmallSkewIsLeftAloneUntilSomeoneAsks() {
        terrain.addTopic(List.of(List.of(1, 2), List.of(2, 1), List.of(3, 1), List.of(4, 2)), false);
        assertThat(terrain.settle()).isEmpty();

        terrain.requestEvening();

        assertThat(terrain.settle()).hasSize(2);
    }

    @Test
    void theSmallestPartitionsOfATopicAreTheOnesToMove() {
        Topic topic = terrain.addTopic(Collections.nCopies(4, List.of(1)), false);
        terrain.sizes.put(new PartitionId(topic.id(), 2), 1_000_000L);

        assertThat(terrain.settle()).extracting(move -> move.id().index()).containsExactlyInAnyOrder(0, 1, 3);
    }

    @Test
    void onlyAFewCopiesRunAtOnce() {
        terrain.addTopic(Collections.nCopies(100, List.of(1)), false);

        Plan plan = terrain.plan();

        assertThat(plan.moves()).hasSize(4 * Terrain.SETTINGS.movesPerBroker());
        assertThat(plan.partial()).isTrue();
        plan.moves().forEach(move -> MoveDecisions.start(terrain.images.draft, move));
        assertThat(terrain.plan().moves()).isEmpty();
    }

    @Test
    void switchedOffItEvensOutOnlyOnRequestButStillDrains() {
        terrain.settings = new BalanceSettings(false, true, 1, 0, 2, 90, 0, 0, 1, 40);
        terrain.addTopic(Collections.nCopies(8, List.of(1, 2)), false);
        assertThat(terrain.settle()).isEmpty();

        BrokerDecisions.drain(terrain.images.draft, 1, true);
        assertThat(terrain.settle()).hasSize(8).allMatch(each -> each.move().cause() == Move.Cause.DRAIN);
        assertThat(terrain.gap(terrain::replicasOn)).isEqualTo(4);

        terrain.requestEvening();
        terrain.settle();
        assertThat(terrain.gap(terrain::replicasOn)).isEqualTo(1);
    }

    @Test
    void nothingMovesWhileABrokerIsAwayForAMomentOrHasOnlyJustComeBack() {
        terrain.addTopic(Collections.nCopies(8, List.of(1, 2)), false);
        terrain.images.fence(2);
        assertThat(terrain.plan().moves()).isEmpty();
        assertThat(terrain.plan().holds()).singleElement().asString().contains("brokers [2]");

        terrain.images.unfence(2);
        terrain.steadyMs.put(2, 0L);
        assertThat(terrain.plan().moves()).isEmpty();

        terrain.steadyMs.clear();
        assertThat(terrain.plan().moves()).isNotEmpty();
    }

    @Test
    void aBrokerThatIsDownAndHoldsNothingIsNotWaitedFor() {
        terrain.addTopic(Collections.nCopies(9, List.of(1, 2)), false);
        terrain.images.fence(4);

        terrain.settle();

        assertThat(List.of(1, 2, 3)).map(terrain::replicasOn).containsOnly(6L);
    }

    @Test
    void repairHoldsBackWhenTooMuchOfTheClusterIsGone() {
        terrain.addTopic(List.of(List.of(1, 3), List.of(2, 4)), true);
        terrain.lose(1);
        terrain.lose(2);

        assertThat(terrain.settle()).isEmpty();
        assertThat(terrain.plan().holds()).hasSize(2).allMatch(hold -> hold.contains("2 of 4 brokers are down"));

        BrokerDecisions.unregister(terrain.images.draft, 1, false, false);
        terrain.settle();
        assertThat(terrain.replicasOn(1) + terrain.replicasOn(2)).isZero();
    }

    @Test
    void repairHoldsBackWhenTheDisksWouldFill() {
        Topic topic = terrain.addTopic(List.of(List.of(1, 2, 3)), false);
        terrain.sizes.put(new PartitionId(topic.id(), 0), 950L);
        terrain.capacities.put(4, 1000L);
        terrain.lose(1);

        assertThat(terrain.settle()).isEmpty();
        assertThat(terrain.plan().holds())
                .containsExactly("Repair for broker 1 is held back: the disks would be more than 90% full (t0-0).");
    }

    @Test
    void aCopyToABrokerThatDiesIsTakenBackAndMadeElsewhere() {
        terrain.addTopic(List.of(List.of(1, 2)), true);
        BrokerDecisions.drain(terrain.images.draft, 1, true);
        PlannedMove first = terrain.plan().moves().get(0);
        MoveDecisions.start(terrain.images.draft, first);

        terrain.lose(3);
        terrain.settle();

        assertThat(first.move().target()).containsExactly(3, 2);
        assertThat(terrain.partitions().get(0).replicas()).containsExactly(4, 2);
    }

    @Test
    void aBrokerOverloadedByReadersShedsLeadersAndCopiesNothing() {
        Topic topic = addEvenTopic();
        IntStream.of(0, 4, 8).forEach(index -> terrain.readRates.put(new PartitionId(topic.id(), index), 1000L));

        List<PlannedMove> moves = terrain.settle();

        assertThat(moves).isNotEmpty().allMatch(each -> each.move().cause() == Move.Cause.TRAFFIC && each.bytes() == 0);
        assertThat(IntStream.of(0, 4, 8)
                        .map(index -> terrain.partitions().get(index).leader())
                        .distinct())
                .hasSize(3);
        assertThat(terrain.gap(terrain::ledBy)).isZero();
    }

    @Test
    void whereLeadersCannotMoveReplicasDo() {
        Topic topic = terrain.addTopic(
                IntStream.range(0, 12).mapToObj(index -> List.of(index % 4 + 1)).toList(), false);
        IntStream.of(0, 4, 8).forEach(index -> terrain.writeRates.put(new PartitionId(topic.id(), index), 1000L));

        terrain.settle();

        assertThat(IntStream.of(0, 4, 8)
                        .map(index -> terrain.partitions().get(index).leader())
                        .distinct())
                .hasSize(3);
        assertThat(terrain.gap(terrain::replicasOn)).isZero();
    }

    @Test
    void oneBusyPartitionIsNotPassedAround() {
        terrain.readRates.put(new PartitionId(addEvenTopic().id(), 0), 1000L);

        assertThat(terrain.settle()).isEmpty();
        assertThat(terrain.plan().holds()).singleElement().asString().startsWith("Broker 1 stays overloaded");
    }

    @Test
    void aBurstIsNotAnOverload() {
        Topic topic = addEvenTopic();
        IntStream.of(0, 4, 8).forEach(index -> terrain.readRates.put(new PartitionId(topic.id(), index), 1000L));

        Plan plan = Balancer.next(terrain.image(), terrain.sightings(Set.of()), terrain.settings);

        assertThat(plan.hot()).containsExactly(1);
        assertThat(plan.moves()).isEmpty();
    }

    @Test
    void aDiskThatIsNearlyFullIsRelieved() {
        addEvenTopic();
        long capacity = terrain.usedBytes(1) + 10;
        terrain.capacities.put(1, capacity);

        assertThat(terrain.settle()).anyMatch(each -> each.move().cause() == Move.Cause.DISK);
        assertThat(terrain.usedBytes(1)).isLessThan(capacity * 91 / 100);
    }

    @Test
    void internalTopicsGrowWithTheClusterAsFarAsTheirFactor() {
        var small = new Terrain(1, 1, 0);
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
        assertThat(terrain.image().moving()).isEmpty();
        for (int factor : List.of(4, 2)) {
            assertThat(changeFactor(factor).isOk()).isTrue();
            terrain.settle();
            assertThat(terrain.partitions())
                    .allMatch(each ->
                            each.replicas().size() == factor && each.isr().size() == factor);
            assertThat(terrain.gap(terrain::ledBy)).isZero();
        }
    }

    private Outcome<Boolean> changeFactor(int factor) {
        return MoveDecisions.changeFactor(
                terrain.images.draft,
                ChangeFactor.newBuilder().setTopic("t0").setFactor(factor).build(),
                terrain.sightings(Set.of()),
                terrain.settings);
    }

    private Topic addEvenTopic() {
        return terrain.addTopic(
                IntStream.range(0, 12)
                        .mapToObj(index -> List.of(
                                index % 4 + 1,
                                (index + 1 + index / 4) % 4 + 1,
                                (index + 1 + (index / 4 + 1) % 3) % 4 + 1))
                        .toList(),
                false);
    }
}
