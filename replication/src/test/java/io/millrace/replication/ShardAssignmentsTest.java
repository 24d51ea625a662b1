package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardAssignmentsTest {
    @ParameterizedTest
    @CsvSource({"3, 3", "3, 12", "4, 16", "8, 16", "16, 16", "13, 8", "7, 8", "1, 5"})
    void eachBrokersLeadersAreEvenOverTheShards(int brokers, int shards) {
        int partitions = 2 * brokers * shards;
        var assignments = new ShardAssignments(shards);

        List<List<TopicPartition>> byShard =
                assignments.hold(names(partitions), finalized(topicOn(brokers, partitions)));

        assertThat(byShard)
                .allSatisfy(own -> assertThat(own.stream()
                                .collect(Collectors.groupingBy(
                                        name -> name.partition() % brokers, Collectors.counting())))
                        .hasSize(brokers)
                        .allSatisfy((broker, leaders) -> assertThat(leaders).isEqualTo(2)));
    }

    @Test
    void aReplicaKeepsTheShardThatOldFollowersComputeUntilItIsReleased() {
        var assignments = new ShardAssignments(3);
        ClusterImage open = topicOn(3, 9);
        List<TopicPartition> names = names(9);
        List<Integer> computed = names.stream()
                .map(name -> Math.floorMod("orders".hashCode() + name.partition(), 3))
                .toList();

        assignments.hold(names, open);
        assignments.hold(names, finalized(open));
        names.forEach(assignments::release);
        assertThat(names).map(assignments::shardOf).isEqualTo(computed);

        names.forEach(assignments::release);
        assignments.hold(names, finalized(open));
        assertThat(names).map(assignments::shardOf).isNotEqualTo(computed);
    }

    private static List<TopicPartition> names(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> new TopicPartition(TestImages.NAME.topic(), index))
                .toList();
    }

    private static ClusterImage topicOn(int brokers, int partitions) {
        return TestImages.withTopic(
                Map.of(),
                IntStream.range(0, partitions)
                        .mapToObj(index -> List.of(1 + index % brokers))
                        .map(replicas -> new Partition(
                                replicas, replicas, List.of(), replicas, replicas.get(0), 0, 0, 1, false, null))
                        .toArray(Partition[]::new));
    }

    private static ClusterImage finalized(ClusterImage image) {
        return image.apply(new MetadataChange(image.version(), MetadataRecord.allOf(FinalizedFeatures.NEWEST)));
    }
}
