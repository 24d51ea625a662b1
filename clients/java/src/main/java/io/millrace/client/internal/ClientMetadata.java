package io.millrace.client.internal;

import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.v1.TopicLeaders;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A client's snapshot of the cluster's metadata.
 *
 * @param metadataBroker the broker that serves the Watch stream and the client's unary calls; null while there is none
 * @param liveBrokers by id
 * @param topics the watched topics that have been described, even as missing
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

    /** Whether the client lacks permission to describe the topic. */
    public boolean isDenied(String name) {
        TopicLeaders topic = topics.get(name);
        return topic != null && topic.getDenied();
    }

    public boolean has(TopicPartition partition) {
        TopicLeaders topic = topic(partition.topic());
        return topic != null && partition.partition() < topic.getLeaderIdsCount();
    }

    /** The follower in this client's rack that the brokers suggest reading from, if any. */
    @Nullable
    BrokerAddress readReplicaOf(TopicPartition partition) {
        TopicLeaders topic = topic(partition.topic());
        return topic == null ? null : liveBrokers.get(topic.getReadReplicaIdsOrDefault(partition.partition(), -1));
    }

    public @Nullable BrokerAddress leaderOf(TopicPartition partition) {
        return has(partition)
                ? liveBrokers.get(requireNonNull(topic(partition.topic())).getLeaderIds(partition.partition()))
                : null;
    }
}
