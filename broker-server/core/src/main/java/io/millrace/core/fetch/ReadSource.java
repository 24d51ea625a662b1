package io.millrace.core.fetch;

import io.millrace.metadata.image.Partition;
import java.util.List;
import java.util.function.Function;

/**
 * Which replica may serve a fetch (KIP-392).
 *
 * @param mayBeFollower whether this broker serves a partition that it follows
 * @param nearerReplicas the followers to which a leader sends the client, best first
 */
public record ReadSource(boolean mayBeFollower, Function<Partition, List<Integer>> nearerReplicas) {
    public static final ReadSource LEADER = new ReadSource(false, partition -> List.of());
    public static final ReadSource ANY_REPLICA = new ReadSource(true, partition -> List.of());
}
