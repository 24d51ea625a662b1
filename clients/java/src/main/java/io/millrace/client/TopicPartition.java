package io.millrace.client;

import static java.util.Objects.requireNonNull;

/** One partition of a topic. Sorts by topic, then by number. */
public record TopicPartition(String topic, int partition) implements Comparable<TopicPartition> {
    public TopicPartition {
        requireNonNull(topic, "topic");
        if (partition < 0) {
            throw new IllegalArgumentException("A partition's number cannot be negative, as " + partition + " is");
        }
    }

    @Override
    public int compareTo(TopicPartition other) {
        int byTopic = topic.compareTo(other.topic);
        return byTopic == 0 ? Integer.compare(partition, other.partition) : byTopic;
    }

    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
