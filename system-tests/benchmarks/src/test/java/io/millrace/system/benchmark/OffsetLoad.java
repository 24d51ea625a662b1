package io.millrace.system.benchmark;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** One node is given many committed offsets, and is restarted with a small heap. Timed until all are read back. */
final class OffsetLoad implements BenchmarkWorkload {
    private static final int HEAP_MIB = 256;
    private static final int TOPICS = 5;
    private static final int PARTITIONS_PER_TOPIC = 100;
    private static final int OFFSETS_PER_GROUP = TOPICS * PARTITIONS_PER_TOPIC;
    private static final int GROUPS_AT_ONCE = 20;

    @Override
    public String name() {
        return "offset-load";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 1;
    }

    @Override
    public boolean stopsNodes() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        for (int topic = 0; topic < TOPICS; topic++) {
            cluster.createTopic(topicName(topic), PARTITIONS_PER_TOPIC);
        }
        for (int first = 0; first < options.groups; first += GROUPS_AT_ONCE) {
            commit(cluster, groupsFrom(first, options));
        }
        cluster.nodes().stop();

        long startNs = System.nanoTime();
        cluster.nodes().launchAll("-Xms" + HEAP_MIB + "m -Xmx" + HEAP_MIB + "m");
        for (int first = 0; first < options.groups; first += GROUPS_AT_ONCE) {
            verify(cluster, groupsFrom(first, options));
        }
        String name = String.format(
                Locale.ROOT,
                "Restart in %d MiB until %,d offsets are read, s",
                HEAP_MIB,
                options.groups * OFFSETS_PER_GROUP);
        return List.of(new Figure(name, (System.nanoTime() - startNs) / 1e9, false));
    }

    private static void commit(BenchmarkCluster cluster, List<Integer> groups) throws Exception {
        for (var commit : groups.stream()
                .map(group -> cluster.admin()
                        .alterConsumerGroupOffsets(groupId(group), offsetsOf(group))
                        .all())
                .toList()) {
            cluster.resultOf(commit);
        }
    }

    private static void verify(BenchmarkCluster cluster, List<Integer> groups) throws Exception {
        var everything =
                groups.stream().collect(toMap(OffsetLoad::groupId, group -> new ListConsumerGroupOffsetsSpec()));
        var found = cluster.resultOf(
                cluster.admin().listConsumerGroupOffsets(everything).all());
        for (int group : groups) {
            if (!offsetsOf(group).equals(found.get(groupId(group)))) {
                throw new IllegalStateException(groupId(group) + " has other offsets than it committed");
            }
        }
    }

    /** No two offsets are the same, within a group or between groups. */
    private static Map<TopicPartition, OffsetAndMetadata> offsetsOf(int group) {
        return IntStream.range(0, OFFSETS_PER_GROUP)
                .boxed()
                .collect(toMap(
                        index -> new TopicPartition(
                                topicName(index / PARTITIONS_PER_TOPIC), index % PARTITIONS_PER_TOPIC),
                        index -> new OffsetAndMetadata((long) group * OFFSETS_PER_GROUP + index)));
    }

    private static List<Integer> groupsFrom(int first, BenchmarkOptions options) {
        return IntStream.range(first, Math.min(first + GROUPS_AT_ONCE, options.groups))
                .boxed()
                .toList();
    }

    private static String groupId(int group) {
        return "group-" + group;
    }

    private static String topicName(int topic) {
        return "topic-" + topic;
    }
}
