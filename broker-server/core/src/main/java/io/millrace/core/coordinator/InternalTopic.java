package io.millrace.core.coordinator;

import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.image.Topic;
import java.util.Map;
import java.util.Optional;

/**
 * A coordinator's topic, as it is created on first use.
 *
 * @param replicationFactor if empty, the factor grows with the cluster
 */
public record InternalTopic(
        String name, int partitions, Optional<Integer> replicationFactor, Map<String, String> configs) {
    public static final String GROUPS = TopicNames.CONSUMER_OFFSETS;
    public static final String TRANSACTIONS = TopicNames.TRANSACTION_STATE;

    /** Hashes as Kafka does, since tools compute a group's partition themselves. */
    public static int partitionFor(String key, Topic topic) {
        int hash = key.hashCode();
        return hash == Integer.MIN_VALUE ? 0 : Math.abs(hash) % topic.partitionCount();
    }
}
