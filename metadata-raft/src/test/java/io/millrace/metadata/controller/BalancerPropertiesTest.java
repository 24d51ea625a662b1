package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.balance.PlannedReassignment;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Generated clusters. {@link BalancerFixture} checks the placement rules, and that rebalancing converges. */
class BalancerPropertiesTest {
    @Property(seed = "1", tries = 300)
    void rebalancingConvergesOnAnyCluster(
            @ForAll long seed, @ForAll @IntRange(min = 3, max = 9) int brokers, @ForAll @IntRange(max = 4) int racks) {
        var cluster = new BalancerFixture(seed, brokers, racks);
        Random random = cluster.random;
        for (int topics = 1 + random.nextInt(5); topics > 0; topics--) {
            cluster.addScatteredTopic(1 + random.nextInt(12), 1 + random.nextInt(3), random.nextInt(4) == 0);
        }
        for (PartitionId id : cluster.ids()) {
            cluster.readRates.put(id, random.nextInt(5) == 0 ? random.nextLong(100_000) : 0);
            cluster.writeRates.put(id, random.nextInt(5) == 0 ? random.nextLong(100_000) : 10);
        }
        for (int id = 1; id <= brokers; id++) {
            if (random.nextInt(3) == 0) {
                cluster.capacities.put(id, cluster.usedBytes(id) + random.nextInt(3000));
            }
        }

        for (int event = 0; event < 3; event++) {
            int id = 1 + random.nextInt(brokers);
            switch (random.nextInt(4)) {
                case 0 -> cluster.join(racks == 0 ? null : "rack-" + random.nextInt(racks + 1));
                case 1 -> cluster.lose(id);
                case 2 -> BrokerDecisions.drain(cluster.fixture.draft, id, random.nextInt(4) > 0);
                default -> cluster.requestRebalance();
            }
            cluster.settle();
        }

        cluster.requestRebalance();
        cluster.settle();
        cluster.requestRebalance();
        assertThat(cluster.settle()).isEmpty();
    }

    @Property(seed = "2", tries = 200)
    void countsEndWithinOneOfEachOther(
            @ForAll long seed,
            @ForAll @IntRange(min = 3, max = 12) int brokers,
            @ForAll @IntRange(min = 1, max = 3) int factor) {
        var cluster = new BalancerFixture(seed, brokers, 0);
        for (int topic = 0; topic < 4; topic++) {
            cluster.addScatteredTopic(1 + cluster.random.nextInt(20), factor, false);
        }
        cluster.requestRebalance();

        cluster.settle();

        assertThat(cluster.gap(cluster::replicasOn)).isLessThanOrEqualTo(1);
        assertThat(cluster.gap(cluster::ledBy)).isLessThanOrEqualTo(1);
    }

    @Property(seed = "3", tries = 200)
    void aNewBrokerIsFilledWithTheFewestCopies(@ForAll long seed, @ForAll @IntRange(min = 3, max = 8) int brokers) {
        var cluster = new BalancerFixture(seed, brokers, 0);
        for (int topic = 0; topic < 3; topic++) {
            cluster.addScatteredTopic(1 + cluster.random.nextInt(20), 3, false);
        }
        cluster.requestRebalance();
        cluster.settle();

        int newBroker = cluster.join(null);
        List<PlannedReassignment> reassignments = cluster.settle();

        assertThat(reassignments.stream()
                        .flatMap(each -> each.reassignment().target().stream()
                                .filter(id -> !each.reassignment().origin().contains(id))))
                .allMatch(id -> id == newBroker)
                .hasSize(3 * cluster.image().partitionCount() / (brokers + 1));
        assertThat(cluster.gap(cluster::replicasOn)).isLessThanOrEqualTo(1);
        assertThat(cluster.gap(cluster::ledBy)).isLessThanOrEqualTo(1);
    }

    @Property(seed = "4", tries = 200)
    void everyPartitionEndsInAsManyRacksAsItCan(
            @ForAll long seed,
            @ForAll @IntRange(min = 4, max = 9) int brokers,
            @ForAll @IntRange(min = 2, max = 4) int racks) {
        var cluster = new BalancerFixture(seed, brokers, racks);
        cluster.addScatteredTopic(20, 3, false);
        cluster.addScatteredTopic(10, 2, false);

        cluster.settle();

        assertThat(cluster.partitions())
                .allMatch(each -> cluster.racksOf(each.replicas())
                        == Math.min(racks, each.replicas().size()));
    }

    @Property(seed = "5", tries = 200)
    void aBrokerThatIsDrainedOrGoneEndsEmpty(
            @ForAll long seed,
            @ForAll @IntRange(min = 4, max = 9) int brokers,
            @ForAll @IntRange(max = 3) int racks,
            @ForAll boolean drained) {
        var cluster = new BalancerFixture(seed, brokers, racks);
        cluster.addScatteredTopic(15, 3, false);
        cluster.addScatteredTopic(5, 2, true);
        int leaving = 1 + cluster.random.nextInt(brokers);

        if (drained) {
            assertThat(BrokerDecisions.drain(cluster.fixture.draft, leaving, true)
                            .isOk())
                    .isTrue();
        } else {
            cluster.lose(leaving);
        }
        cluster.settle();

        assertThat(cluster.replicasOn(leaving)).isZero();
        assertThat(cluster.partitions()).noneMatch(Partition::isUnderReplicated);
    }
}
