package io.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.ClusterImage;
import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ReplicaPlacerTest {
    @Property(seed = "1", tries = 500)
    void leadersAndReplicasAreSpreadEvenly(
            @ForAll @IntRange(min = 1, max = 9) int brokers,
            @ForAll @IntRange(min = 1, max = 60) int partitions,
            @ForAll @IntRange(min = 1, max = 5) int wantedFactor) {
        int factor = Math.min(wantedFactor, brokers);
        var layout = ReplicaPlacer.place(
                        DecisionFixture.withBrokers(brokers, id -> null).image(), partitions, factor)
                .value();

        assertThat(layout)
                .hasSize(partitions)
                .allSatisfy(replicas -> assertThat(replicas).hasSize(factor).doesNotHaveDuplicates());
        assertThat(spread(
                        brokers,
                        layout.stream().map(replicas -> replicas.get(0)).toList()))
                .isLessThanOrEqualTo(1);
        assertThat(spread(brokers, layout.stream().flatMap(List::stream).toList()))
                .isLessThanOrEqualTo(1);
    }

    @Property(seed = "1", tries = 200)
    void replicasTakeAsManyRacksAsThereAre(
            @ForAll @IntRange(min = 3, max = 9) int brokers,
            @ForAll @IntRange(min = 1, max = 3) int racks,
            @ForAll @IntRange(min = 1, max = 3) int factor) {
        ClusterImage image =
                DecisionFixture.withBrokers(brokers, id -> "rack" + id % racks).image();

        assertThat(ReplicaPlacer.place(image, 20, factor).value())
                .allSatisfy(replicas -> assertThat(
                                replicas.stream().map(id -> id % racks).distinct())
                        .hasSize(Math.min(racks, factor)));
    }

    @Test
    void aDeadLeadersPartitionsGoToSeveralSuccessors() {
        var layout = ReplicaPlacer.place(
                        DecisionFixture.withBrokers(3, id -> null).image(), 12, 3)
                .value();

        assertThat(layout.stream().filter(replicas -> replicas.get(0) == 1).map(replicas -> replicas.get(1)))
                .contains(2, 3);
    }

    @Test
    void smallTopicsAreLedInTurn() {
        var cluster = DecisionFixture.withBrokers(3, id -> null);
        for (String name : List.of("a", "b", "c")) {
            TopicDecisions.create(
                    cluster.draft,
                    DecisionFixture.request(name)
                            .setPartitions(1)
                            .setReplicationFactor(2)
                            .build());
        }

        assertThat(cluster.image().topics())
                .extracting(topic -> topic.partition(0).leader())
                .containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void aFencedBrokerIsALastResortAndNeverLeads() {
        var cluster = DecisionFixture.withBrokers(3, id -> null);
        cluster.fence(2);

        assertThat(ReplicaPlacer.place(cluster.image(), 6, 2).value())
                .allSatisfy(replicas -> assertThat(replicas).doesNotContain(2));
        assertThat(ReplicaPlacer.place(cluster.image(), 6, 3).value())
                .allSatisfy(replicas -> assertThat(replicas).endsWith(2));
    }

    private static long spread(int brokers, List<Integer> ids) {
        IntSummaryStatistics counts = IntStream.rangeClosed(1, brokers)
                .map(id -> Collections.frequency(ids, id))
                .summaryStatistics();
        return (long) counts.getMax() - counts.getMin();
    }
}
