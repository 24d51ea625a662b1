package io.millrace.core;

import io.millrace.core.coordinator.InternalTopic;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.Replicas;
import io.millrace.storage.CleanupPolicy;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;

/** Moves the start of the partitions that this broker leads. */
public final class RecordDeletions {
    private static final long HIGH_WATERMARK = -1;

    private final Replicas replicas;
    private final TopicConfigs configs;

    RecordDeletions(Replicas replicas, TopicConfigs configs) {
        this.replicas = replicas;
        this.configs = configs;
    }

    /** Gives the new log start once every live replica has it. An offset of -1 stands for the high watermark. */
    public CompletableFuture<Outcome<Long>> deleteBefore(Topic topic, int partition, long offset, int timeoutMs) {
        if (InternalTopic.isInternal(topic.name())) {
            return CompletableFuture.completedFuture(Outcome.refused(
                    ErrorCode.INVALID_TOPIC_EXCEPTION,
                    "Records of internal topic '" + topic.name() + "' cannot be deleted."));
        }
        return LeaderQuestion.put(replicas, topic, partition, -1, (shard, name, leader, answer) -> {
            Outcome<Long> start = newStart(configs.of(topic).cleanupPolicy(), name, leader, offset);
            if (start.isOk()) {
                leader.deleteBefore(start.value(), timeoutMs, answer);
            } else {
                answer.accept(start);
            }
        });
    }

    private static Outcome<Long> newStart(CleanupPolicy policy, TopicPartition name, Leader leader, long offset) {
        if (policy.compacts() && !policy.deletes()) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "Records of " + name + " cannot be deleted, since its cleanup.policy is compact alone.");
        }
        if (offset >= 0 && offset <= leader.highWatermark()) {
            return Outcome.ok(offset);
        }
        if (offset >= HIGH_WATERMARK && !leader.hasCurrentWatermark()) {
            return Refusals.watermarkUnknown(name);
        }
        return offset == HIGH_WATERMARK
                ? Outcome.ok(leader.highWatermark())
                : Outcome.refused(
                        ErrorCode.OFFSET_OUT_OF_RANGE,
                        name + " is committed up to offset " + leader.highWatermark() + ", so it cannot start at "
                                + offset + ".");
    }
}
