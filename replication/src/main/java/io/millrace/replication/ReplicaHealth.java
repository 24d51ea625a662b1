package io.millrace.replication;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.LogDamage;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Classifies the errors of a replica's log: damage, a failed log directory, or a transient error. */
final class ReplicaHealth {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaHealth.class);

    private final Shard shard;
    private final TopicPartition name;
    private @Nullable ReplicaFaultReporter faultReporter;

    /** Deletes the intact segments that were set aside with a damaged one. */
    private @Nullable IoTask cleanUp;

    private int excludedEpoch = -1;
    private boolean isCheckingDirectory;

    ReplicaHealth(Shard shard, TopicPartition name) {
        this.shard = shard;
        this.name = name;
    }

    /** Checks on the I/O pool whether the error means that the log directory has failed. */
    void checkDirectory(IOException error) {
        if (!isCheckingDirectory) {
            isCheckingDirectory = true;
            shard.offload(
                    name,
                    IoKind.PROBE,
                    () -> shard.store().checkDirectoryOf(name, error),
                    done -> isCheckingDirectory = false);
        }
    }

    /** Notes damage that has been found or repaired. The leader epoch is the last in which the replica had a role. */
    void review(PartitionLog log, int leaderEpoch) {
        LogDamage damage = log.damage();
        int found = damage.takeNewCount();
        if (found > 0) {
            LOG.error(
                    "{} has {} damaged batch(es), from offset {} on, and repairs them",
                    name,
                    found,
                    damage.firstOffset());
            shard.integrity().onDamagedBatches(found);
        }
        if (damage.exists() && faultReporter == null) {
            setFaultReporter(ReplicaFaultReporter.damage(shard, idOf(log.topicId())));
            reportIn(leaderEpoch);
        } else if (!damage.exists() && isDamaged()) {
            setFaultReporter(null);
        }
    }

    /** Before the first role of a leader epoch. */
    void onNewEpoch(Partition state) {
        int self = shard.brokerId();
        excludedEpoch = isDamaged() && state.hasLeader() && !state.isInIsrOrElr(self) ? state.leaderEpoch() : -1;
    }

    /**
     * Whether the replica is damaged and has confirmed nothing in this leader epoch, so that no leader counts on its
     * log.
     */
    boolean isExcludedFromIsr(int leaderEpoch) {
        return excludedEpoch == leaderEpoch;
    }

    /**
     * Whether that topic's log is offline until the next start. {@code idle} is the log, or null while the I/O pool has
     * it.
     */
    boolean checkOffline(UUID topicId, @Nullable PartitionLog idle) {
        if (faultReporter != null && !faultReporter.id().topicId().equals(topicId)) {
            forget();
        }
        boolean isBroken = idle != null && idle.topicId().equals(topicId) && !idle.isUsable();
        if (!isOffline() && (isBroken || shard.store().isOffline(name, topicId))) {
            setFaultReporter(ReplicaFaultReporter.offline(shard, idOf(topicId)));
        }
        return isOffline();
    }

    boolean isOffline() {
        return faultReporter != null && faultReporter.isOffline();
    }

    private boolean isDamaged() {
        return faultReporter != null && !isOffline();
    }

    void reportIn(int leaderEpoch) {
        if (faultReporter != null && !isExcludedFromIsr(leaderEpoch)) {
            faultReporter.reportIn(leaderEpoch);
        }
    }

    void onSetAside(IoTask deleteLaterSegments) {

        cleanUp = deleteLaterSegments;
    }

    /** The task to run once the replica is back in the ISR, if any. */
    @Nullable
    IoTask takeCleanUp() {
        IoTask task = cleanUp;
        cleanUp = null;
        return task;
    }

    /** Call it when the log is deleted. */
    void forget() {
        setFaultReporter(null);
        cleanUp = null;
    }

    private void setFaultReporter(@Nullable ReplicaFaultReporter next) {
        if (faultReporter != null) {
            faultReporter.stopReporting();
        }
        faultReporter = next;
        excludedEpoch = -1;
        shard.integrity().setDamaged(name, isDamaged());
    }

    private PartitionId idOf(UUID topicId) {
        return new PartitionId(topicId, name.partition());
    }
}
