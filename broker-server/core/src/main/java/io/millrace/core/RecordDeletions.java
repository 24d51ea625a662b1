package io.millrace.core;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Replicas;
import java.util.concurrent.CompletableFuture;

/** Moves the start of the partitions that this broker leads. */
public final class RecordDeletions {
    RecordDeletions(Replicas replicas, TopicConfigs configs) {}

    /** Gives the new log start once every live replica has it. An offset of -1 stands for the high watermark. */
    public CompletableFuture<Outcome<Long>> deleteBefore(Topic topic, int partition, long offset, int timeoutMs) {
        return CompletableFuture.completedFuture(
                Outcome.refused(ErrorCode.POLICY_VIOLATION, "Records cannot be deleted yet."));
    }
}
