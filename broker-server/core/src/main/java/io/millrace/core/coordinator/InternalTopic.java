package io.millrace.core.coordinator;

import io.millrace.metadata.image.Topic;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A coordinator's topic, as it is created on first use.
 *
 * @param replicationFactor if empty, it follows the size of the cluster
 */
public record InternalTopic(
        String name, int partitions, Optional<Integer> replicationFactor, Map<String, String> configs) {
    public static final String GROUPS = "__consumer_offsets";
    public static final String TRANSACTIONS = "__transaction_state";

    /** Known without a broker, since request validation and the tools need them. Each coordinator's topic is here. */
    private static final Set<String> NAMES = Set.of(GROUPS, TRANSACTIONS);

    public static boolean isInternal(String name) {
        return NAMES.contains(name);
    }

    /** The same as Kafka's, since tools work it out for themselves. */
    public static int partitionFor(String key, Topic topic) {
        int hash = key.hashCode();
        return hash == Integer.MIN_VALUE ? 0 : Math.abs(hash) % topic.partitionCount();
    }
}
