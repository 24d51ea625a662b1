package io.millrace.core.admin;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;

/** A partition that is being reassigned. {@code partition.reassignment()} is not null. */
public record OngoingReassignment(TopicPartition name, Partition partition) {
    static OngoingReassignment of(PartitionId id, ClusterImage image) {
        String topic = requireNonNull(image.topic(id.topicId())).name();
        return new OngoingReassignment(new TopicPartition(topic, id.index()), requireNonNull(image.partition(id)));
    }
}
