package io.millrace.core.groups.consumer;

import io.millrace.metadata.image.PartitionId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a heartbeat of the consumer protocol.
 *
 * @param assignment all that the member is to read; null if it has been told already
 */
public record HeartbeatResult(
        String memberId,
        int epoch,
        int heartbeatIntervalMs,
        @Nullable Set<PartitionId> assignment) {}
