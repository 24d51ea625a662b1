package io.millrace.cli.topics;

import static java.util.stream.Collectors.joining;

import io.millrace.v1.ConfigSource;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.TopicDescription;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The lines that --describe prints, and the options that filter them. */
final class TopicReport {
    private static final int KAFKA_TABLE_SLOTS = 64;

    @Option(names = "--under-replicated-partitions", description = "Describe partitions with a replica out of sync.")
    private boolean underReplicated;

    @Option(names = "--unavailable-partitions", description = "Describe partitions without a leader.")
    private boolean unavailable;

    @Option(names = "--under-min-isr-partitions", description = "Describe partitions below min.insync.replicas.")
    private boolean underMinIsr;

    @Option(names = "--at-min-isr-partitions", description = "Describe partitions at min.insync.replicas.")
    private boolean atMinIsr;

    @Option(names = "--topics-with-overrides", description = "Describe topics that have settings of their own.")
    private boolean withOverrides;

    boolean isFiltered() {
        return filtersPartitions() || withOverrides;
    }

    boolean shows(TopicDescription topic) {
        if (withOverrides) {
            return topic.getConfigsList().stream()
                    .anyMatch(config -> config.getSource() == ConfigSource.CONFIG_SOURCE_TOPIC);
        }
        return !partitionsOf(topic).isEmpty();
    }

    List<PartitionDescription> partitionsOf(TopicDescription topic) {
        return topic.getPartitionsList().stream()
                .filter(partition -> !filtersPartitions() || isWanted(partition, topic.getMinInsyncReplicas()))
                .toList();
    }

    String textOf(TopicDescription topic) {
        if (withOverrides) {
            return heading(topic);
        }
        return partitionsOf(topic).stream()
                .map(partition -> row(topic, partition))
                .collect(joining("", filtersPartitions() ? "" : heading(topic), ""));
    }

    /** In the order that Kafka prints them, which is that of a hash table with room for every topic setting. */
    static Map<String, String> configsOf(TopicDescription topic) {
        var configs = new HashMap<String, String>(KAFKA_TABLE_SLOTS);
        // Kafka shows this one even when nobody has set it.
        configs.put("min.insync.replicas", String.valueOf(topic.getMinInsyncReplicas()));
        topic.getConfigsList().forEach(config -> configs.put(config.getName(), config.getValue()));
        return configs;
    }

    /** The replication factor, without the replicas that a reassignment is adding. */
    static int factorOf(PartitionDescription partition) {
        return partition.getReplicasCount() - partition.getAddingReplicasCount();
    }

    private boolean filtersPartitions() {
        return underReplicated || unavailable || underMinIsr || atMinIsr;
    }

    private boolean isWanted(PartitionDescription partition, int minIsr) {
        int inSync = partition.getInSyncReplicasCount();
        return (underReplicated && inSync < factorOf(partition))
                || (unavailable && !partition.hasLeaderId())
                || (underMinIsr && (!partition.hasLeaderId() || inSync < minIsr))
                || (atMinIsr && inSync == minIsr);
    }

    private static String heading(TopicDescription topic) {
        return "Topic: " + topic.getName()
                + "\tTopicId: " + topic.getTopicId()
                + "\tPartitionCount: " + topic.getPartitionsCount()
                + "\tReplicationFactor: " + factorOf(topic.getPartitions(0))
                + "\tConfigs: "
                + configsOf(topic).entrySet().stream()
                        .map(config -> config.getKey() + "=" + config.getValue())
                        .collect(joining(","))
                + "\n";
    }

    private static String row(TopicDescription topic, PartitionDescription partition) {
        return "\tTopic: " + topic.getName()
                + "\tPartition: " + partition.getPartition()
                + "\tLeader: " + (partition.hasLeaderId() ? String.valueOf(partition.getLeaderId()) : "none")
                + "\tReplicas: " + ids(partition.getReplicasList())
                + "\tIsr: " + ids(partition.getInSyncReplicasList())
                + move(partition)
                + "\tElr: " + ids(partition.getEligibleReplicasList())
                + "\tLastKnownElr: " + ids(partition.getAwaitedReplicasList())
                + "\n";
    }

    private static String move(PartitionDescription partition) {
        return partition.getAddingReplicasCount() + partition.getRemovingReplicasCount() == 0
                ? ""
                : "\tAdding Replicas: " + ids(partition.getAddingReplicasList()) + "\tRemoving Replicas: "
                        + ids(partition.getRemovingReplicasList());
    }

    private static String ids(List<Integer> brokers) {
        return brokers.stream().map(String::valueOf).collect(joining(","));
    }
}
