package io.millrace.core.link.source;

import io.millrace.common.Outcome;
import java.util.List;
import java.util.UUID;

/**
 * A topic at a link's source.
 *
 * @param id zero if the source has no topic ids
 * @param partitions in order; one without a leader is refused
 */
public record SourceTopic(
        String name, UUID id, boolean isInternal, int replicationFactor, List<Outcome<SourcePartition>> partitions) {
    public int highestEpoch() {
        return partitions.stream()
                .filter(Outcome::isOk)
                .mapToInt(partition -> partition.value().leaderEpoch())
                .max()
                .orElse(0);
    }
}
