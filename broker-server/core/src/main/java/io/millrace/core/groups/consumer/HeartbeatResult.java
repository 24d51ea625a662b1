package io.millrace.core.groups.consumer;

import io.millrace.metadata.image.PartitionId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A ConsumerGroupHeartbeat response.
 *
 * @param assignment the member's whole assignment; null if it is unchanged
 */
public record HeartbeatResult(
        String memberId,
        int epoch,
        int heartbeatIntervalMs,
        @Nullable Set<PartitionId> assignment) {}
