package io.millrace.core.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.DynamicConfig;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.concurrent.CompletableFuture;

/** DeleteRecords: advances the log start offset of partitions that this broker leads. It checks no permission. */
public final class RecordDeleter {
    private static final long HIGH_WATERMARK = -1;

    private final ReplicaManager replicas;
    private final DynamicConfig configs;

    public RecordDeleter(ReplicaManager replicas, DynamicConfig configs) {
        this.replicas = replicas;
        this.configs = configs;
    }

    /**
     * Gives the new log start offset once every live replica has it. An offset of -1 stands for the high watermark.
     *
     * @param timeoutMs 0 for the default. As in Kafka, it bounds the wait for followers, and not the leader's own write
     */
    public CompletableFuture<Outcome<Long>> deleteBefore(Topic topic, int partition, long offset, int timeoutMs) {
        if (TopicNames.isInternal(topic.name())) {
            return CompletableFuture.completedFuture(Outcome.refused(
                    ErrorCode.INVALID_TOPIC_EXCEPTION,
                    "Records of internal topic '" + topic.name() + "' cannot be deleted."));
        }
        return LeaderHandle.call(replicas, topic, partition, -1, (handle, answer) -> {
            if (handle.shard().image().remote().restore().isRestoring(topic.id())) {
                answer.accept(RestoreState.refusal(topic.name()));
                return;
            }
            if (handle.shard().image().links().isCopy(topic.id())) {
                answer.accept(LinkedTopic.refusal(topic.name(), "Delete its records"));
                return;
            }
            Leader leader = handle.leader();
            Outcome<Long> start = newStart(configs.of(topic).cleanupPolicy(), handle.name(), leader, offset);
            if (start.isOk()) {
                leader.deleteBefore(start.value(), timeoutFor(topic.partitions().get(partition), timeoutMs), answer);
            } else {
                answer.accept(start);
            }
        });
    }

    private static int timeoutFor(Partition partition, int askedMs) {
        return askedMs <= 0 || partition.replicas().size() == 1
                ? Math.max(askedMs, ControllerClient.DEFAULT_TIMEOUT_MS)
                : askedMs;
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
