package io.millrace.cli.operations;

import io.millrace.v1.CheckStopResponse;
import io.millrace.v1.PartitionSample;
import io.millrace.v1.PartitionStanding;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The result of safe-to-stop. The component names are the keys of --json. */
record SafeToStopReport(
        int nodeId,
        boolean safe,
        @Nullable String quorumObjection,
        int partitionCount,
        List<AffectedPartition> partitions,
        List<Integer> missingBrokers) {

    record AffectedPartition(String topic, int partition, List<Integer> replicas, List<Integer> isr, int minIsr) {
        static AffectedPartition of(PartitionStanding each) {
            return new AffectedPartition(
                    each.getTopic(),
                    each.getPartition(),
                    each.getReplicasList(),
                    each.getInSyncReplicasList(),
                    each.getMinInsyncReplicas());
        }

        String line() {
            return topic + "-" + partition + ": replicas " + ReportText.ids(replicas) + "; in sync "
                    + ReportText.ids(isr) + "; needs " + minIsr;
        }
    }

    static SafeToStopReport of(int nodeId, CheckStopResponse answer) {
        PartitionSample sample = answer.getPartitions();
        return new SafeToStopReport(
                nodeId,
                answer.getSafe(),
                answer.hasQuorumObjection() ? answer.getQuorumObjection() : null,
                sample.getCount(),
                sample.getFirstList().stream().map(AffectedPartition::of).toList(),
                sample.getMissingBrokerIdsList());
    }

    List<String> lines() {
        var lines = new ArrayList<>(List.of("Node " + nodeId + (safe ? " is safe to stop." : " is not safe to stop.")));
        if (quorumObjection != null) {
            lines.add("Quorum: " + quorumObjection);
        }
        if (partitionCount > 0) {
            lines.add(ReportText.count(partitionCount, "partition") + " would have too few replicas in sync:");
            partitions.stream().limit(ReportText.MAX_LISTED).forEach(each -> lines.add("  " + each.line()));
            if (partitionCount > ReportText.MAX_LISTED) {
                lines.add("  and " + (partitionCount - ReportText.MAX_LISTED) + " more");
            }
            lines.add(
                    missingBrokers.isEmpty()
                            ? "They have no replica to spare. Raise their replication factor, or drain the broker."
                            : "Out of sync or silent: " + ReportText.brokers(missingBrokers)
                                    + ". See millrace doctor.");
        }
        return lines;
    }
}
