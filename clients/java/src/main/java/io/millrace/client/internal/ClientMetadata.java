package io.millrace.client.internal;

import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.v1.TopicLeaders;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a client knows of the cluster.
 *
 * @param metadataBroker the broker that keeps the client informed and takes its unary calls; null while there is none
 * @param liveBrokers by id
 * @param topics those that are watched and have been described, even as missing
 */
public record ClientMetadata(
        @Nullable BrokerAddress metadataBroker,
        Map<Integer, BrokerAddress> liveBrokers,
        Map<String, TopicLeaders> topics) {
    static final ClientMetadata EMPTY = new ClientMetadata(null, Map.of(), Map.of());

    /** Null unless the topic is known to exist. */
    public @Nullable TopicLeaders topic(String name) {
        TopicLeaders topic = topics.get(name);
        return topic == null || topic.getTopicId().isEmpty() ? null : topic;
    }

    /** Whether the client may not describe it. */
    public boolean isDenied(String name) {
        TopicLeaders topic = topics.get(name);
        return topic != null && topic.getDenied();
    }

    public boolean has(TopicPartition partition) {
        TopicLeaders topic = topic(partition.topic());
        return topic != null && partition.partition() < topic.getLeaderIdsCount();
    }

    public @Nullable BrokerAddress leaderOf(TopicPartition partition) {
        return has(partition)
                ? liveBrokers.get(requireNonNull(topic(partition.topic())).getLeaderIds(partition.partition()))
                : null;
    }
}
