package io.millrace.core.health;

import io.millrace.common.Outcome;
import java.util.List;
import java.util.Map;

/**
 * The health of the cluster. Topics that the caller may not describe are counted, but not named.
 *
 * @param liveness refused if the metadata quorum is down
 * @param holds one sentence for each repair or drain that the balancer is holding back
 * @param unreplicatedTopics the first few of {@code unreplicatedTopicCount}; none if the quorum is down
 * @param peerFailures by broker id, why this broker cannot reach an active broker on the inter-broker listener
 */
public record HealthReport(
        Outcome<LiveNodes> liveness,
        PartitionHealth partitions,
        List<String> holds,
        int unreplicatedTopicCount,
        List<UnreplicatedTopic> unreplicatedTopics,
        List<BrokerReplicaCounts> brokers,
        Map<Integer, String> peerFailures) {}
