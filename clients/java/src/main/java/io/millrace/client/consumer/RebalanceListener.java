package io.millrace.client.consumer;

import io.millrace.client.TopicPartition;
import java.util.Set;

/**
 * Is told which partitions a group member gains and loses. It runs inside {@code poll}, {@code unsubscribe} and
 * {@code close}, which rethrow its exceptions. It may seek, pause and commit.
 */
public interface RebalanceListener {
    /**
     * These are new to the member, and none of their records has been returned: the place to seek to offsets that are
     * kept elsewhere. If it throws, they are not read, and the next poll calls it again.
     */
    default void onPartitionsAssigned(Set<TopicPartition> partitions) {}

    /** These partitions go to another member once this returns: the last chance to commit. */
    default void onPartitionsRevoked(Set<TopicPartition> partitions) {}

    /** The group has dropped the member, so others may be reading these already, and a commit would be refused. */
    default void onPartitionsLost(Set<TopicPartition> partitions) {}
}
