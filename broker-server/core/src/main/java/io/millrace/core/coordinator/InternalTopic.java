package io.millrace.core.coordinator;

import io.millrace.metadata.image.Topic;
import java.util.Map;
import java.util.Optional;

/**
 * A coordinator's topic, as it is created on first use.
 *
 * @param replicationFactor if empty, it follows the size of the cluster
 */
public record InternalTopic(
        String name, int partitions, Optional<Integer> replicationFactor, Map<String, String> configs) {
    public static final String GROUPS = "__consumer_offsets";
    public static final String TRANSACTIONS = "__transaction_state";

    public static boolean isInternal(String name) {
        return name.equals(GROUPS) || name.equals(TRANSACTIONS);
    }

    /** The same as Kafka's, since tools work it out for themselves. */
    public static int partitionFor(String key, Topic topic) {
        int hash = key.hashCode();
        return hash == Integer.MIN_VALUE ? 0 : Math.abs(hash) % topic.partitionCount();
    }
}
