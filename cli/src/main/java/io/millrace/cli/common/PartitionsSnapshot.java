package io.millrace.cli.common;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A snapshot of the partition metadata of some topics. */
public final class PartitionsSnapshot {
    public static final String WHERE_TO_LOOK = "kafka-topics.sh --describe shows the topics and their partitions";

    private final SortedMap<TopicPartition, PartitionDescription> partitions = new TreeMap<>();

    private PartitionsSnapshot() {}

    /** Leaves out the topics that do not exist. */
    public static PartitionsSnapshot ofNames(Admin admin, Collection<String> topics) {
        Set<String> names = Set.copyOf(topics);
        return of(admin, topic -> names.contains(topic.getName()));
    }

    public static PartitionsSnapshot of(Admin admin, Predicate<TopicListing> isChosen) {
        List<String> names = admin.topics().list().join().stream()
                .filter(isChosen)
                .map(TopicListing::getName)
                .toList();
        var layout = new PartitionsSnapshot();
        for (TopicDescription topic : admin.topics().describe(names).join()) {
            for (PartitionDescription each : topic.getPartitionsList()) {
                layout.partitions.put(new TopicPartition(topic.getName(), each.getPartition()), each);
            }
        }
        return layout;
    }

    /** Sorted. */
    public List<TopicPartition> partitions() {
        return List.copyOf(partitions.keySet());
    }

    /** Sorted. Empty if there is no such topic. */
    public List<TopicPartition> partitionsOf(String topic) {
        return List.copyOf(partitions
                .subMap(new TopicPartition(topic, 0), new TopicPartition(topic, Integer.MAX_VALUE))
                .keySet());
    }

    public boolean has(TopicPartition partition) {
        return partitions.containsKey(partition);
    }

    /** A call about a partition that has no leader would block until its time-out. */
    public boolean hasLeader(TopicPartition partition) {
        PartitionDescription found = partitions.get(partition);
        return found != null && found.hasLeaderId();
    }

    public boolean hasReplica(TopicPartition partition, int brokerId) {
        PartitionDescription found = partitions.get(partition);
        return found != null && found.getReplicasList().contains(brokerId);
    }

    /** The replicas, without those that a reassignment is adding. Fails the command if there is no such partition. */
    public List<Integer> replicasWithoutAdding(TopicPartition partition) {
        PartitionDescription found = description(partition);
        return found.getReplicasList().stream()
                .filter(id -> !found.getAddingReplicasList().contains(id))
                .toList();
    }

    /** The replica count once any reassignment has completed. Fails the command if there is no such partition. */
    public int targetReplicationFactor(TopicPartition partition) {
        PartitionDescription found = description(partition);
        return found.getReplicasCount() - found.getRemovingReplicasCount();
    }

    /** Fails the command if there is no such partition. */
    public void requirePresent(TopicPartition partition) {
        if (!has(partition)) {
            throw new CommandFailure(whyAbsent(partition) + "; " + WHERE_TO_LOOK);
        }
    }

    /** Fails the command unless the partition exists and has a leader. */
    public void requireLeader(TopicPartition partition) {
        requirePresent(partition);
        require(hasLeader(partition), "Partition " + partition + " has no leader; start its brokers and try again");
    }

    String whyAbsent(TopicPartition partition) {
        int count = partitionsOf(partition.topic()).size();
        return "Topic '" + partition.topic()
                + (count == 0
                        ? "' does not exist"
                        : "' has " + count + " partition(s), so no partition " + partition.partition());
    }

    private PartitionDescription description(TopicPartition partition) {
        requirePresent(partition);
        return requireNonNull(partitions.get(partition));
    }
}
