package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.balance.PlannedMove;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Generated clusters. {@link Terrain} checks each move against the placement rules, and that the moves end. */
class BalancerPropertiesTest {
    @Property(seed = "1", tries = 300)
    void anyClusterComesToRestAndStaysThere(
            @ForAll long seed, @ForAll @IntRange(min = 3, max = 9) int brokers, @ForAll @IntRange(max = 4) int racks) {
        var terrain = new Terrain(seed, brokers, racks);
        Random random = terrain.random;
        for (int topics = 1 + random.nextInt(5); topics > 0; topics--) {
            terrain.addScatteredTopic(1 + random.nextInt(12), 1 + random.nextInt(3), random.nextInt(4) == 0);
        }
        for (PartitionId id : terrain.ids()) {
            terrain.readRates.put(id, random.nextInt(5) == 0 ? random.nextLong(100_000) : 0);
            terrain.writeRates.put(id, random.nextInt(5) == 0 ? random.nextLong(100_000) : 10);
        }
        for (int id = 1; id <= brokers; id++) {
            if (random.nextInt(3) == 0) {
                terrain.capacities.put(id, terrain.usedBytes(id) + random.nextInt(3000));
            }
        }

        for (int event = 0; event < 3; event++) {
            int id = 1 + random.nextInt(brokers);
            switch (random.nextInt(4)) {
                case 0 -> terrain.join(racks == 0 ? null : "rack-" + random.nextInt(racks + 1));
                case 1 -> terrain.lose(id);
                case 2 -> BrokerDecisions.drain(terrain.images.draft, id, random.nextInt(4) > 0);
                default -> terrain.requestEvening();
            }
            terrain.settle();
        }

        terrain.requestEvening();
        terrain.settle();
        terrain.requestEvening();
        assertThat(terrain.settle()).isEmpty();
    }

    @Property(seed = "2", tries = 200)
    void countsEndWithinOneOfEachOther(
            @ForAll long seed,
            @ForAll @IntRange(min = 3, max = 12) int brokers,
            @ForAll @IntRange(min = 1, max = 3) int factor) {
        var terrain = new Terrain(seed, brokers, 0);
        for (int topic = 0; topic < 4; topic++) {
            terrain.addScatteredTopic(1 + terrain.random.nextInt(20), factor, false);
        }
        terrain.requestEvening();

        terrain.settle();

        assertThat(terrain.gap(terrain::replicasOn)).isLessThanOrEqualTo(1);
        assertThat(terrain.gap(terrain::ledBy)).isLessThanOrEqualTo(1);
    }

    @Property(seed = "3", tries = 200)
    void aNewBrokerIsFilledWithNoCopyToSpare(@ForAll long seed, @ForAll @IntRange(min = 3, max = 8) int brokers) {
        var terrain = new Terrain(seed, brokers, 0);
        for (int topic = 0; topic < 3; topic++) {
            terrain.addScatteredTopic(1 + terrain.random.nextInt(20), 3, false);
        }
        terrain.requestEvening();
        terrain.settle();

        int newcomer = terrain.join(null);
        List<PlannedMove> moves = terrain.settle();

        assertThat(moves.stream()
                        .flatMap(each -> each.move().target().stream()
                                .filter(id -> !each.move().origin().contains(id))))
                .allMatch(id -> id == newcomer)
                .hasSize(3 * terrain.image().partitionCount() / (brokers + 1));
        assertThat(terrain.gap(terrain::replicasOn)).isLessThanOrEqualTo(1);
        assertThat(terrain.gap(terrain::ledBy)).isLessThanOrEqualTo(1);
    }

    @Property(seed = "4", tries = 200)
    void everyPartitionEndsInAsManyRacksAsItCan(
            @ForAll long seed,
            @ForAll @IntRange(min = 4, max = 9) int brokers,
            @ForAll @IntRange(min = 2, max = 4) int racks) {
        var terrain = new Terrain(seed, brokers, racks);
        terrain.addScatteredTopic(20, 3, false);
        terrain.addScatteredTopic(10, 2, false);

        terrain.settle();

        assertThat(terrain.partitions())
                .allMatch(each -> terrain.racksOf(each.replicas())
                        == Math.min(racks, each.replicas().size()));
    }

    @Property(seed = "5", tries = 200)
    void aBrokerThatIsDrainedOrGoneEndsEmpty(
            @ForAll long seed,
            @ForAll @IntRange(min = 4, max = 9) int brokers,
            @ForAll @IntRange(max = 3) int racks,
            @ForAll boolean drained) {
        var terrain = new Terrain(seed, brokers, racks);
        terrain.addScatteredTopic(15, 3, false);
        terrain.addScatteredTopic(5, 2, true);
        int leaving = 1 + terrain.random.nextInt(brokers);

        if (drained) {
            assertThat(BrokerDecisions.drain(terrain.images.draft, leaving, true)
                            .isOk())
                    .isTrue();
        } else {
            terrain.lose(leaving);
        }
        terrain.settle();

        assertThat(terrain.replicasOn(leaving)).isZero();
        assertThat(terrain.partitions()).noneMatch(Partition::isUnderReplicated);
    }
}
