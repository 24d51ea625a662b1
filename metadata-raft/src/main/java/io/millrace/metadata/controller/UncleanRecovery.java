package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.LogReport;
import io.millrace.runtime.Loop;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Elects a leader for a partition whose ISR and ELR have no active replica, by comparing the logs that the replicas
 * report (the unclean recovery of KIP-966). Unless unclean elections are allowed, it waits for the ELR, or if that is
 * empty for every replica in the last known ELR.
 */
final class UncleanRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(UncleanRecovery.class);
    private static final long WARNING_INTERVAL_MS = 10_000;

    private record ReplicaLog(int brokerId, long brokerEpoch, LogReport log) {
        boolean hasLog() {
            return !log.getOffline();
        }

        /** The leader epoch of the log's last batch. One beyond the current leader epoch can only be corruption. */
        int lastEpoch() {
            return log.getLastEpoch() > log.getLeaderEpoch() ? -1 : log.getLastEpoch();
        }
    }

    private final boolean uncleanByDefault;
    private final Loop loop;
    /** At most one report per replica, and only of leaderless partitions. */
    private final Map<PartitionId, Map<Integer, ReplicaLog>> replicaLogs = new HashMap<>();

    private long nextWarningMs;

    UncleanRecovery(boolean uncleanByDefault, Loop loop) {
        this.uncleanByDefault = uncleanByDefault;
        this.loop = loop;
        this.nextWarningMs = loop.nowMs();
    }

    /** Stores the report, and elects a leader if it was the last one needed. */
    void onLogReport(MetadataDraft draft, RegisteredBroker sender, LogReport report) {
        ClusterImage image = draft.image();
        var id = new PartitionId(MetadataProtos.uuid(report.getTopicId()), report.getPartition());
        Topic topic = image.topic(id.topicId());
        Partition partition = image.partition(id);
        if (topic == null || partition == null || partition.hasLeader()) {
            return;
        }
        replicaLogs
                .computeIfAbsent(id, key -> new HashMap<>())
                .put(sender.id(), new ReplicaLog(sender.id(), sender.epoch(), report));
        Map<Integer, ReplicaLog> reported = currentReplicaLogs(id, partition, image);

        String name = topic.name() + "-" + id.index();
        List<Integer> awaited = awaited(partition, reported);
        if (awaited.isEmpty() && hasAnyLog(reported)) {
            draft.put(
                    id,
                    new PartitionEdit(topic, partition, image)
                            .forceLeader(best(partition, reported))
                            .result());
        } else if (ElectionConfigs.allowsUncleanElection(topic, image, uncleanByDefault)) {
            electBestAvailable(draft, id);
        } else if (!awaited.stream().allMatch(image::isActive) && loop.nowMs() >= nextWarningMs) {
            nextWarningMs = loop.nowMs() + WARNING_INTERVAL_MS;
            LOG.warn(
                    "{} has no leader: it waits for brokers {}, which may hold records that no other has",
                    name,
                    awaited);
        }
    }

    /** An unclean election for a leaderless partition. Returns false until every running replica has reported. */
    boolean electBestAvailable(MetadataDraft draft, PartitionId id) {
        ClusterImage image = draft.image();
        Partition partition = requireNonNull(image.partition(id));
        Map<Integer, ReplicaLog> reported = currentReplicaLogs(id, partition, image);
        if (!allActiveReported(partition, reported, image)) {
            return false;
        }
        int leader = best(partition, reported);
        LOG.warn(
                "Unclean election: broker {} leads {}-{} without waiting for brokers {}",
                leader,
                requireNonNull(image.topic(id.topicId())).name(),
                id.index(),
                awaited(partition, reported));
        draft.edit(id, edit -> edit.forceLeader(leader));
        return true;
    }

    void forgetPartitionsWithLeader(ClusterImage image) {
        replicaLogs.keySet().removeIf(id -> {
            Partition partition = image.partition(id);
            return partition == null || partition.hasLeader();
        });
    }

    /** Drops stale reports first. A log can have changed only under another leader epoch, or through a restart. */
    private Map<Integer, ReplicaLog> currentReplicaLogs(PartitionId id, Partition partition, ClusterImage image) {
        Map<Integer, ReplicaLog> reported = replicaLogs.computeIfAbsent(id, key -> new HashMap<>());
        reported.values()
                .removeIf(replicaLog -> replicaLog.log.getLeaderEpoch() != partition.leaderEpoch()
                        || !image.isCurrent(replicaLog.brokerId, replicaLog.brokerEpoch)
                        || !image.isActive(replicaLog.brokerId));
        return reported;
    }

    private static List<Integer> awaited(Partition partition, Map<Integer, ReplicaLog> reported) {
        return partition.elr().isEmpty()
                ? partition.lastKnownElr().stream()
                        .filter(member -> !reported.containsKey(member)
                                || !reported.get(member).hasLog())
                        .toList()
                : partition.elr();
    }

    private static boolean allActiveReported(
            Partition partition, Map<Integer, ReplicaLog> reported, ClusterImage image) {
        return hasAnyLog(reported)
                && partition.replicas().stream().filter(image::isActive).allMatch(reported::containsKey);
    }

    private static boolean hasAnyLog(Map<Integer, ReplicaLog> reported) {
        return reported.values().stream().anyMatch(ReplicaLog::hasLog);
    }

    /**
     * The highest last epoch wins, then the longest log, then an undamaged one, then a replica in the last known ELR
     * (which has the log start offset), then the preferred replica.
     */
    private static int best(Partition partition, Map<Integer, ReplicaLog> reported) {
        return Collections.max(
                        reported.values(),
                        Comparator.comparing(ReplicaLog::hasLog)
                                .thenComparingInt(ReplicaLog::lastEpoch)
                                .thenComparingLong(replicaLog -> replicaLog.log.getEndOffset())
                                .thenComparing(replicaLog -> !replicaLog.log.getDamaged())
                                .thenComparing(
                                        replicaLog -> partition.lastKnownElr().contains(replicaLog.brokerId))
                                .thenComparingInt(
                                        replicaLog -> -partition.replicas().indexOf(replicaLog.brokerId)))
                .brokerId;
    }
}
