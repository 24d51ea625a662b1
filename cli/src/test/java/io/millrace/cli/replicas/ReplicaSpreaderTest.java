package io.millrace.cli.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplicaSpreaderTest {
    @Test
    void aNewBrokerGetsItsShareAndNothingElseMoves() {
        List<List<Integer>> current = IntStream.range(0, 12)
                .mapToObj(i -> List.of(i % 3 + 1, (i + 1) % 3 + 1))
                .toList();

        List<List<Integer>> proposed = ReplicaSpreader.over(racks(4, 1), current);

        assertThat(counts(proposed, 4)).containsOnly(6L);
        assertThat(counts(proposed.stream().map(each -> each.subList(0, 1)).toList(), 4))
                .containsOnly(3L);
        for (int i = 0; i < current.size(); i++) {
            assertThat(proposed.get(i)).filteredOn(id -> id != 4).isSubsetOf(current.get(i));
        }
    }

    @Test
    void anyLayoutKeepsItsFactorsSpansTheRacksAndIsProposedAgainUnchanged() {
        for (int seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            int brokers = 1 + random.nextInt(8);
            int rackCount = 1 + random.nextInt(Math.min(brokers, 3));
            NavigableMap<Integer, String> racks = racks(brokers, rackCount);
            var ids = new ArrayList<>(IntStream.rangeClosed(1, 10).boxed().toList());
            var current = new ArrayList<List<Integer>>();
            for (int i = random.nextInt(40); i > 0; i--) {
                Collections.shuffle(ids, random);
                current.add(List.copyOf(ids.subList(0, 1 + random.nextInt(Math.min(brokers, 4)))));
            }

            List<List<Integer>> proposed = ReplicaSpreader.over(racks, current);

            for (int i = 0; i < current.size(); i++) {
                List<Integer> replicas = proposed.get(i);
                assertThat(replicas)
                        .as("seed %d", seed)
                        .hasSameSizeAs(current.get(i))
                        .doesNotHaveDuplicates()
                        .isSubsetOf(racks.keySet());
                assertThat(Set.copyOf(replicas.stream().map(racks::get).toList()))
                        .as("seed %d", seed)
                        .hasSize(Math.min(rackCount, replicas.size()));
            }
            if (rackCount == 1) {
                List<Long> counts = counts(proposed, brokers);
                assertThat(Collections.max(counts) - Collections.min(counts))
                        .as("seed %d", seed)
                        .isLessThanOrEqualTo(1);
            }
            assertThat(ReplicaSpreader.over(racks, proposed))
                    .as("seed %d", seed)
                    .isEqualTo(proposed);
        }
    }

    private static NavigableMap<Integer, String> racks(int brokers, int rackCount) {
        var racks = new TreeMap<Integer, String>();
        IntStream.rangeClosed(1, brokers).forEach(id -> racks.put(id, "rack-" + id % rackCount));
        return racks;
    }

    private static List<Long> counts(List<List<Integer>> layout, int brokers) {
        return IntStream.rangeClosed(1, brokers)
                .mapToObj(
                        id -> layout.stream().filter(each -> each.contains(id)).count())
                .toList();
    }
}
