package io.millrace.core.health;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.Collections;
import java.util.List;

/**
 * A topic with single-replica partitions, although the cluster has brokers for more replicas.
 *
 * @param advisedFactor high enough that none of the topic's other partitions would lose a replica
 */
public record UnreplicatedTopic(String topic, int partitions, int advisedFactor) {
    private static final int SAFE_FACTOR = 3;

    /** A partition that is being reassigned counts with its target replicas. */
    static List<UnreplicatedTopic> in(ClusterImage image) {
        int possibleFactor = (int) image.brokers().stream()
                .filter(broker -> broker.isActive() && broker.takesReplicas())
                .limit(SAFE_FACTOR)
                .count();
        return possibleFactor < 2
                ? List.of()
                : image.topics().stream()
                        .map(topic -> of(topic, possibleFactor))
                        .filter(found -> found.partitions() > 0)
                        .toList();
    }

    private static UnreplicatedTopic of(Topic topic, int possibleFactor) {
        List<Integer> factors =
                topic.partitions().stream().map(each -> each.target().size()).toList();
        return new UnreplicatedTopic(
                topic.name(), Collections.frequency(factors, 1), Math.max(possibleFactor, Collections.max(factors)));
    }
}
