package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.LogReport;
import io.millrace.metadata.runtime.Loop;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Elects a leader where no replica is known to be complete, by comparing the logs that the replicas report. */
final class LogComparison {
    private static final Logger LOG = LoggerFactory.getLogger(LogComparison.class);
    private static final long COMPLAINT_INTERVAL_MS = 10_000;

    private record Witness(int brokerId, long brokerEpoch, LogReport log) {
        boolean hasLog() {
            return !log.getOffline();
        }

        /** An epoch that has not begun can only be damage. */
        int lastEpoch() {
            return log.getLastEpoch() > log.getLeaderEpoch() ? -1 : log.getLastEpoch();
        }
    }

    private final boolean uncleanByDefault;
    private final Loop loop;
    /** At most one report per replica, and only of leaderless partitions. */
    private final Map<PartitionId, Map<Integer, Witness>> witnesses = new HashMap<>();

    private long nextComplaintMs;

    LogComparison(boolean uncleanByDefault, Loop loop) {
        this.uncleanByDefault = uncleanByDefault;
        this.loop = loop;
        this.nextComplaintMs = loop.nowMs();
    }

    /** Notes the report, and elects if it was the last one needed. */
    void consider(Draft draft, Broker sender, LogReport report) {
        ClusterImage image = draft.image();
        var id = new PartitionId(Protos.uuid(report.getTopicId()), report.getPartition());
        Topic topic = image.topic(id.topicId());
        Partition partition = image.partition(id);
        if (topic == null || partition == null || partition.hasLeader()) {
            return;
        }
        witnesses
                .computeIfAbsent(id, key -> new HashMap<>())
                .put(sender.id(), new Witness(sender.id(), sender.epoch(), report));
        Map<Integer, Witness> heard = currentWitnesses(id, partition, image);

        String name = topic.name() + "-" + id.index();
        List<Integer> awaited = awaited(partition, heard);
        if (awaited.isEmpty() && hasAnyLog(heard)) {
            draft.put(
                    id,
                    new PartitionEdit(topic, partition, image)
                            .crown(best(partition, heard))
                            .result());
        } else if (TopicPolicy.allowsUncleanElection(topic, image, uncleanByDefault)) {
            electBestAtHand(draft, id);
        } else if (!awaited.stream().allMatch(image::isActive) && loop.nowMs() >= nextComplaintMs) {
            nextComplaintMs = loop.nowMs() + COMPLAINT_INTERVAL_MS;
            LOG.warn(
                    "{} has no leader: it waits for brokers {}, which may hold records that no other has",
                    name,
                    awaited);
        }
    }

    /** An unclean election for a leaderless partition. Returns false until every running replica has reported. */
    boolean electBestAtHand(Draft draft, PartitionId id) {
        ClusterImage image = draft.image();
        Partition partition = requireNonNull(image.partition(id));
        Map<Integer, Witness> heard = currentWitnesses(id, partition, image);
        if (!allAtHand(partition, heard, image)) {
            return false;
        }
        int leader = best(partition, heard);
        LOG.warn(
                "Unclean election: broker {} leads {}-{} without waiting for brokers {}",
                leader,
                requireNonNull(image.topic(id.topicId())).name(),
                id.index(),
                awaited(partition, heard));
        draft.edit(id, edit -> edit.crown(leader));
        return true;
    }

    void forgetSettled(ClusterImage image) {
        witnesses.keySet().removeIf(id -> {
            Partition partition = image.partition(id);
            return partition == null || partition.hasLeader();
        });
    }

    /** A log can have changed only under another leader epoch, or through a restart. */
    private Map<Integer, Witness> currentWitnesses(PartitionId id, Partition partition, ClusterImage image) {
        Map<Integer, Witness> heard = witnesses.computeIfAbsent(id, key -> new HashMap<>());
        heard.values()
                .removeIf(witness -> witness.log.getLeaderEpoch() != partition.leaderEpoch()
                        || !image.isCurrent(witness.brokerId, witness.brokerEpoch)
                        || !image.isActive(witness.brokerId));
        return heard;
    }

    private static List<Integer> awaited(Partition partition, Map<Integer, Witness> heard) {
        return partition.eligible().isEmpty()
                ? partition.lastMembers().stream()
                        .filter(member ->
                                !heard.containsKey(member) || !heard.get(member).hasLog())
                        .toList()
                : partition.eligible();
    }

    private static boolean allAtHand(Partition partition, Map<Integer, Witness> heard, ClusterImage image) {
        return hasAnyLog(heard)
                && partition.replicas().stream().filter(image::isActive).allMatch(heard::containsKey);
    }

    private static boolean hasAnyLog(Map<Integer, Witness> heard) {
        return heard.values().stream().anyMatch(Witness::hasLog);
    }

    /** The highest last epoch, then the longest log, then a last member (it has the log start), then the preferred. */
    private static int best(Partition partition, Map<Integer, Witness> heard) {
        return Collections.max(
                        heard.values(),
                        Comparator.comparing(Witness::hasLog)
                                .thenComparingInt(Witness::lastEpoch)
                                .thenComparingLong(witness -> witness.log.getEndOffset())
                                .thenComparing(witness -> !witness.log.getDamaged())
                                .thenComparing(
                                        witness -> partition.lastMembers().contains(witness.brokerId))
                                .thenComparingInt(
                                        witness -> -partition.replicas().indexOf(witness.brokerId)))
                .brokerId;
    }
}
