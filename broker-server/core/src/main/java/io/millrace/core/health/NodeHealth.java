package io.millrace.core.health;

import io.millrace.core.stats.NodeResources;
import io.millrace.storage.TopicPartition;
import java.util.List;

/**
 * What only a broker itself knows about its health.
 *
 * @param damagedReplicas the first few of those whose topics the caller may describe
 */
public record NodeHealth(
        NodeResources resources,
        ScrubStatus scrub,
        List<TopicPartition> damagedReplicas,
        List<CoordinatorUsage> coordinators,
        StoreStatus store,
        List<ShareProblem> shareProblems) {}
