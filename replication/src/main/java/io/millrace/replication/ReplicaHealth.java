package io.millrace.replication;

import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.CorruptLogException;
import io.millrace.storage.IoTask;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes out what the errors of a replica's log mean: damage, a failed directory, or something that passes. */
final class ReplicaHealth {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaHealth.class);

    private final Shard shard;
    private final TopicPartition name;
    private @Nullable Ailment ailment;

    /** Deletes the sound segments that were set aside with a damaged one. */
    private @Nullable IoTask cleanUp;

    private boolean isExamining;

    ReplicaHealth(Shard shard, TopicPartition name) {
        this.shard = shard;
        this.name = name;
    }

    /** The leader epoch is the last in which the replica had a role. */
    void onError(IOException error, @Nullable PartitionLog log, int leaderEpoch) {
        OptionalLong damaged = CorruptLogException.damagedSegment(error);
        if (damaged.isPresent() && log != null) {
            if (ailment == null || damaged.getAsLong() < ailment.damagedOffset()) {
                LOG.error(
                        "{} is damaged, and is copied anew once another replica can lead: {}",
                        name,
                        error.getMessage());
                ailment = Ailment.damage(shard, idOf(log.topicId()), damaged.getAsLong());
                ailment.reportIn(leaderEpoch);
            }
        } else if (!isExamining) {
            isExamining = true;
            shard.offload(() -> shard.context().store().examine(name, error), done -> isExamining = false);
        }
    }

    /** Whether that topic's log is out of use until the next start. {@code idle} is the log, unless a job has it. */
    boolean checkOffline(UUID topicId, @Nullable PartitionLog idle) {
        if (ailment != null && !ailment.id().topicId().equals(topicId)) {
            forget();
        }
        boolean isBroken = idle != null && idle.topicId().equals(topicId) && !idle.isUsable();
        if (!isOffline() && (isBroken || shard.context().store().isOffline(name, topicId))) {
            ailment = Ailment.offline(shard, idOf(topicId));
        }
        return isOffline();
    }

    boolean isOffline() {
        return ailment != null && ailment.isOffline();
    }

    OptionalLong damagedOffset() {
        return ailment == null || isOffline() ? OptionalLong.empty() : OptionalLong.of(ailment.damagedOffset());
    }

    void reportIn(int leaderEpoch) {
        if (ailment != null) {
            ailment.reportIn(leaderEpoch);
        }
    }

    void onSetAside(IoTask discardSpares) {
        ailment = isOffline() ? ailment : null;
        cleanUp = discardSpares;
    }

    /** What is left to do once the replica is in sync again. */
    @Nullable
    IoTask takeCleanUp() {
        IoTask task = cleanUp;
        cleanUp = null;
        return task;
    }

    /** The log is gone. */
    void forget() {
        ailment = null;
        cleanUp = null;
    }

    private PartitionId idOf(UUID topicId) {
        return new PartitionId(topicId, name.partition());
    }
}
