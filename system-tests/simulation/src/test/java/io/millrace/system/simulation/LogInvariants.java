package io.millrace.system.simulation;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Invariants across the replicas of one partition, checked after every task of a broker. A record is identified by its
 * offset and leader epoch. That such records have equal bytes is checked at the end of a history.
 */
final class LogInvariants {
    /** The process that leads an epoch, and how far it has written. */
    private static final class EpochLeader {
        final int leader;
        final long brokerEpoch;
        long endOffset;

        EpochLeader(int leader, long brokerEpoch) {
            this.leader = leader;
            this.brokerEpoch = brokerEpoch;
        }
    }

    /** A replica, as it was last seen. */
    private static final class ReplicaSnapshot {
        PartitionLog log;
        long endOffset;
        long highWatermark;
        long cleanedOffset;
    }

    private static final Logger LOG = LoggerFactory.getLogger(LogInvariants.class);

    private final SimCluster cluster;
    private final TopicPartition name;
    private final PartitionId id;
    private final Map<Integer, EpochLeader> leadersByEpoch = new HashMap<>();
    private final ReplicaSnapshot[] snapshots;

    /** The leader epoch of each offset that has ever been below a high watermark. */
    private final List<Integer> committed = new ArrayList<>();

    private ClusterImage image;
    private Partition state;
    private int uncleanRecoveryEpoch = -1;

    LogInvariants(SimCluster cluster, TopicPartition name, UUID topicId) {
        this.cluster = cluster;
        this.name = name;
        this.id = new PartitionId(topicId, name.partition());
        this.snapshots = Stream.generate(ReplicaSnapshot::new)
                .limit(cluster.brokers.size() + 1L)
                .toArray(ReplicaSnapshot[]::new);
    }

    long committedEnd() {
        return committed.size();
    }

    /** The last leader epoch that unclean recovery gave to a replica outside the last known ELR, or -1. */
    int uncleanRecoveryEpoch() {
        return uncleanRecoveryEpoch;
    }

    boolean isDeleted() {
        return state == null;
    }

    /** Called at each commit of metadata. Returns false once the topic is deleted. */
    boolean onCommit(ClusterImage committedImage) {
        image = committedImage;
        Partition before = state;
        state = image.partition(id);
        if (!Objects.equals(state, before)) {
            LOG.info("At {} ms, with {} committed, {} is {}", cluster.time.nowMs(), committedEnd(), name, state);
        }
        if (state == null) {
            return false;
        }
        if (state.hasLeader()) {
            if (before != null && !before.hasLeader() && !before.lastKnownElr().contains(state.leader())) {
                uncleanRecoveryEpoch = state.leaderEpoch();
            }
            long brokerEpoch = image.broker(state.leader()).epoch();
            EpochLeader epochLeader = leadersByEpoch.computeIfAbsent(
                    state.leaderEpoch(), epoch -> new EpochLeader(state.leader(), brokerEpoch));
            require(epochLeader.brokerEpoch == brokerEpoch, () -> "a restarted broker leads in its old epoch");
        }
        cluster.brokers.forEach(this::checkComplete);
        return true;
    }

    void afterTask(SimBroker broker) {
        ReplicaSnapshot seen = snapshots[broker.id];
        PartitionLog log = seen.log != null && seen.log.isUsable() ? seen.log : null;
        if (log == null) {
            log = state.replicas().contains(broker.id) ? broker.log(name, id.topicId()) : null;
            seen.log = log;
            seen.endOffset = -1;
            seen.highWatermark = 0;
        }
        if (log == null) {
            return;
        }
        if (log.endOffset() != seen.endOffset) {
            seen.endOffset = log.endOffset();
            checkWriter(broker, log);
            checkComplete(broker);
        }
        if (log.highWatermark() != seen.highWatermark) {
            checkAgreement(broker, log, seen.highWatermark);
            seen.highWatermark = log.highWatermark();
        }
        if (log.compactor().cleanedOffset() != seen.cleanedOffset) {
            seen.cleanedOffset = log.compactor().cleanedOffset();
            require(
                    seen.cleanedOffset <= log.lastStableOffset(),
                    () -> "broker " + broker.id + " has compacted beyond the last stable offset");
        }
    }

    void forget(SimBroker broker) {
        snapshots[broker.id].log = null;
    }

    /** Records of an epoch first appear on the process that the controller chose for it. */
    private void checkWriter(SimBroker broker, PartitionLog log) {
        // A link's batches keep the epochs of its source.
        if (log.lastEpoch() < 0 || image.links().topic(id.topicId()) != null) {
            return;
        }
        EpochLeader epochLeader = leadersByEpoch.get(log.lastEpoch());
        require(epochLeader != null, () -> "broker " + broker.id + " has records of an epoch that nobody led");
        if (epochLeader != null && log.endOffset() > epochLeader.endOffset) {
            epochLeader.endOffset = log.endOffset();
            RegisteredBroker writer = broker.registration();
            require(
                    epochLeader.leader == broker.id && writer != null && writer.epoch() == epochLeader.brokerEpoch,
                    () -> "broker " + broker.id + " wrote in epoch " + log.lastEpoch() + ", which is not its own");
        }
    }

    private void checkAgreement(SimBroker broker, PartitionLog log, long checkedOffset) {
        long before = committedEnd();
        require(log.startOffset() <= before, () -> "broker " + broker.id + " has deleted what was not committed");
        for (long offset = Math.max(checkedOffset, log.startOffset()); offset < log.highWatermark(); offset++) {
            if (offset == committedEnd()) {
                committed.add(log.epochAt(offset));
            } else if (!holds(log, offset)) {
                long differing = offset;
                require(
                        false,
                        () -> "broker " + broker.id + " differs at offset " + differing + ", below its high watermark");
            }
        }
        if (committedEnd() > before) {
            require(
                    !cluster.syncs(name.topic()) || log.flushedOffset() >= committedEnd(),
                    () -> "broker " + broker.id + " has committed what it has not synced");
            cluster.brokers.forEach(this::checkComplete);
        }
    }

    /** A member of the ISR or the ELR can be elected without comparing logs, so it must have every committed record. */
    private void checkComplete(SimBroker broker) {
        RegisteredBroker process = broker.registration();
        if (committed.isEmpty()
                || !state.isInIsrOrElr(broker.id)
                || process == null
                || !image.isCurrent(broker.id, process.epoch())
                || broker.disks().hasFailedDirectory()) {
            return;
        }
        PartitionLog log = broker.log(name, id.topicId());
        require(
                log != null && log.endOffset() >= committedEnd() && holds(log, committedEnd() - 1),
                () -> "broker " + broker.id + " could be elected, yet lacks committed offset " + (committedEnd() - 1));
    }

    private boolean holds(PartitionLog log, long offset) {
        return offset < log.startOffset() || log.epochAt(offset) == committed.get((int) offset);
    }

    private void require(boolean holds, Supplier<String> otherwise) {
        cluster.time.require(holds, () -> name + ": " + otherwise.get() + ", in " + state);
    }
}
