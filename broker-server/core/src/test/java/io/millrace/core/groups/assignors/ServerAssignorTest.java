package io.millrace.core.groups.assignors;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ServerAssignorTest {
    @Property(seed = "848", tries = 300)
    void everyPartitionGoesToExactlyOneSubscriber(@ForAll long seed, @ForAll ServerAssignor assignor) {
        var random = new Random(seed);
        List<Topic> topics = topics(random);
        List<MemberSubscription> members = IntStream.range(0, 1 + random.nextInt(8))
                .mapToObj(i -> new MemberSubscription(
                        topics.stream().filter(any -> random.nextInt(3) > 0).toList(),
                        partitionsOf(topics).stream()
                                .filter(any -> random.nextInt(4) == 0)
                                .collect(Collectors.toSet())))
                .toList();

        List<Set<PartitionId>> shares = assignor.assign(members);

        assertThat(shares.stream().flatMap(Set::stream))
                .containsExactlyInAnyOrderElementsOf(partitionsOf(
                        members.stream().flatMap(each -> each.topics().stream()).toList()));
        for (int i = 0; i < members.size(); i++) {
            assertThat(shares.get(i)).isSubsetOf(partitionsOf(members.get(i).topics()));
        }
        assertThat(assignor.assign(IntStream.range(0, members.size())
                        .mapToObj(i -> new MemberSubscription(members.get(i).topics(), shares.get(i)))
                        .toList()))
                .as("what a new coordinator would assign")
                .isEqualTo(shares);
    }

    @Property(seed = "849", tries = 300)
    void uniformAssignmentsAreBalancedAndMoveFewPartitions(@ForAll long seed) {
        var random = new Random(seed);
        List<Topic> topics = topics(random);
        int size = 2 + random.nextInt(8);
        List<Set<PartitionId>> before = uniform(topics, Collections.nCopies(size, Set.of()));

        List<Set<PartitionId>> grown = uniform(
                topics,
                Stream.concat(before.stream(), Stream.of(Set.<PartitionId>of())).toList());
        List<Set<PartitionId>> shrunk = uniform(topics, before.subList(1, size));

        for (List<Set<PartitionId>> shares : List.of(before, grown, shrunk)) {
            var sizes = shares.stream().mapToInt(Set::size).summaryStatistics();
            assertThat(sizes.getMax() - sizes.getMin()).isLessThanOrEqualTo(1);
        }
        assertThat(grown.get(size)).hasSize(partitionsOf(topics).size() / (size + 1));
        for (int i = 1; i < size; i++) {
            assertThat(before.get(i).containsAll(grown.get(i))).isTrue();
            assertThat(shrunk.get(i - 1).containsAll(before.get(i))).isTrue();
        }
    }

    @Test
    void rangesAlignAcrossTopicsAndRoundRobinContinuesAcrossThem() {
        List<Topic> topics = List.of(topic(0, 3), topic(1, 3));
        List<MemberSubscription> two = Collections.nCopies(2, new MemberSubscription(topics, Set.of()));

        assertThat(indexes(ServerAssignor.RANGE.assign(two))).containsExactly(List.of(0, 1, 0, 1), List.of(2, 2));
        assertThat(indexes(ServerAssignor.ROUNDROBIN.assign(two))).containsExactly(List.of(0, 2, 1), List.of(1, 0, 2));
    }

    private static List<Set<PartitionId>> uniform(List<Topic> topics, List<Set<PartitionId>> previous) {
        return ServerAssignor.UNIFORM.assign(previous.stream()
                .map(had -> new MemberSubscription(topics, had))
                .toList());
    }

    private static List<List<Integer>> indexes(List<Set<PartitionId>> shares) {
        return shares.stream()
                .map(share -> share.stream().map(PartitionId::index).toList())
                .toList();
    }

    private static List<Topic> topics(Random random) {
        return IntStream.range(0, 1 + random.nextInt(5))
                .mapToObj(number -> topic(number, 1 + random.nextInt(12)))
                .toList();
    }

    private static Topic topic(int number, int partitions) {
        var partition = new Partition(List.of(1), List.of(1), List.of(), List.of(1), 1, 0, 0, 1, false, null);
        return new Topic(new UUID(1, number), "t" + number, Map.of(), Collections.nCopies(partitions, partition));
    }

    private static Set<PartitionId> partitionsOf(List<Topic> topics) {
        var partitions = new LinkedHashSet<PartitionId>();
        topics.forEach(topic -> IntStream.range(0, topic.partitionCount())
                .forEach(index -> partitions.add(new PartitionId(topic.id(), index))));
        return partitions;
    }
}
