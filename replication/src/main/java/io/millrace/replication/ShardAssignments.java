package io.millrace.replication;

import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Which shard owns each of a broker's replicas. A replica keeps its shard until its directory is gone, so that one shard
 * sees both the deletion of a partition and the reuse of its name. Thread-safe.
 *
 * <p>A topic's partitions are dealt to the shards in turn, one preferred leader after another. So the leaders on a broker
 * spread evenly however many brokers there are, and brokers with equally many shards mostly agree, which keeps down the
 * number of replication streams.
 */
final class ShardAssignments {
    /** {@code holds} counts the replica, and the images on their way to it. */
    private record Assignment(int shard, int holds) {}

    private final int shardCount;
    private final Map<TopicPartition, Assignment> assigned = new ConcurrentHashMap<>();

    ShardAssignments(int shardCount) {
        this.shardCount = shardCount;
    }

    /** The rule of feature level 1, where followers compute it for their leaders. */
    static int byName(TopicPartition name, int shardCount) {
        return Math.floorMod(name.topic().hashCode() + name.partition(), shardCount);
    }

    int shardCount() {
        return shardCount;
    }

    /** For a partition that has no replica here, any shard can refuse. */
    int shardOf(TopicPartition name) {
        Assignment assignment = shardCount == 1 ? null : assigned.get(name);
        return assignment == null ? byName(name, shardCount) : assignment.shard();
    }

    boolean isOnAnother(TopicPartition name, int shard) {
        Assignment assignment = assigned.get(name);
        return assignment != null && assignment.shard() != shard;
    }

    /** Gives each partition a shard unless it has one, and returns the partitions by shard. Each needs a {@link #release}. */
    List<List<TopicPartition>> hold(Collection<TopicPartition> names, ClusterImage image) {
        List<List<TopicPartition>> byShard = Stream.<List<TopicPartition>>generate(ArrayList::new)
                .limit(shardCount)
                .toList();
        var turns = new HashMap<String, int[]>();
        for (TopicPartition name : names) {
            Assignment held = assigned.compute(
                    name,
                    (key, old) -> old == null
                            ? new Assignment(choose(name, image, turns), 1)
                            : new Assignment(old.shard(), old.holds() + 1));
            byShard.get(held.shard()).add(name);
        }
        return byShard;
    }

    void release(TopicPartition name) {
        assigned.computeIfPresent(
                name, (key, old) -> old.holds() == 1 ? null : new Assignment(old.shard(), old.holds() - 1));
    }

    private int choose(TopicPartition name, ClusterImage image, Map<String, int[]> turns) {
        Topic topic = image.topic(name.topic());
        if (shardCount == 1 || topic == null || topic.partition(name.partition()) == null || !isSpread(image)) {
            return byName(name, shardCount);
        }
        int turn = turns.computeIfAbsent(name.topic(), key -> turnsOf(topic))[name.partition()];
        return Math.floorMod((long) topic.id().hashCode() + turn, shardCount);
    }

    static boolean isSpread(ClusterImage image) {
        return FeatureGate.SHARD_ASSIGNMENT.level() <= image.features().level();
    }

    /** Each partition's place when the partitions are sorted by preferred leader. */
    private static int[] turnsOf(Topic topic) {
        var byLeader = new TreeMap<Integer, List<Integer>>();
        for (int index = 0; index < topic.partitionCount(); index++) {
            byLeader.computeIfAbsent(topic.partitions().get(index).target().get(0), id -> new ArrayList<>())
                    .add(index);
        }
        var turns = new int[topic.partitionCount()];
        int turn = 0;
        for (List<Integer> indexes : byLeader.values()) {
            for (int index : indexes) {
                turns[index] = turn++;
            }
        }
        return turns;
    }
}
