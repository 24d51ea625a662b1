package io.millrace.cli.topics;

import io.millrace.v1.PartitionDescription;
import io.millrace.v1.TopicDescription;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A topic, as --describe --json prints it. */
record TopicJson(
        String topic,
        String topicId,
        boolean internal,
        int partitionCount,
        int replicationFactor,
        Map<String, String> configs,
        List<PartitionJson> partitions) {

    record PartitionJson(
            int partition,
            @Nullable Integer leader,
            int leaderEpoch,
            List<Integer> replicas,
            List<Integer> isr,
            List<Integer> elr,
            List<Integer> lastKnownElr,
            List<Integer> offlineReplicas,
            List<Integer> addingReplicas,
            List<Integer> removingReplicas) {
        static PartitionJson of(PartitionDescription partition) {
            return new PartitionJson(
                    partition.getPartition(),
                    partition.hasLeaderId() ? partition.getLeaderId() : null,
                    partition.getLeaderEpoch(),
                    partition.getReplicasList(),
                    partition.getInSyncReplicasList(),
                    partition.getEligibleReplicasList(),
                    partition.getAwaitedReplicasList(),
                    partition.getOfflineReplicasList(),
                    partition.getAddingReplicasList(),
                    partition.getRemovingReplicasList());
        }
    }

    static TopicJson of(TopicDescription topic, List<PartitionDescription> shown) {
        return new TopicJson(
                topic.getName(),
                topic.getTopicId(),
                topic.getInternal(),
                topic.getPartitionsCount(),
                TopicReport.factorOf(topic.getPartitions(0)),
                new TreeMap<>(TopicReport.configsOf(topic)),
                shown.stream().map(PartitionJson::of).toList());
    }
}
