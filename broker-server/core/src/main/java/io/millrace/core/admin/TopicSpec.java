package io.millrace.core.admin;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A topic as a client asks for it.
 *
 * @param partitions -1 for the broker's default, or if there are assignments
 * @param replicationFactor -1 in the same cases
 * @param assignments the replicas of each partition; empty to let the controller place them
 */
public record TopicSpec(
        String name,
        int partitions,
        int replicationFactor,
        List<List<Integer>> assignments,
        Map<String, ? extends @Nullable String> configs) {
    public static final int DEFAULT = -1;

    public static TopicSpec withDefaults(String name) {
        return new TopicSpec(name, DEFAULT, DEFAULT, List.of(), Map.of());
    }
}
