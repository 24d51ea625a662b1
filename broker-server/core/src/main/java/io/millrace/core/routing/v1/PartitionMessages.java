package io.millrace.core.routing.v1;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.PartitionName;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Partitions, to and from the messages that name them. */
public final class PartitionMessages {
    private PartitionMessages() {}

    public static TopicPartition decode(PartitionName name) {
        return new TopicPartition(name.getTopic(), name.getPartition());
    }

    public static TopicPartition decode(GroupOffset offset) {
        return new TopicPartition(offset.getTopic(), offset.getPartition());
    }

    public static List<PartitionName> sorted(Stream<TopicPartition> names) {
        return names.sorted()
                .map(name -> PartitionName.newBuilder()
                        .setTopic(name.topic())
                        .setPartition(name.partition())
                        .build())
                .toList();
    }

    /** Leaves out those of deleted topics. */
    static List<PartitionName> sorted(Collection<PartitionId> partitions, ClusterImage image) {
        return sorted(partitions.stream()
                .flatMap(id -> Stream.ofNullable(image.topic(id.topicId()))
                        .map(topic -> new TopicPartition(topic.name(), id.index()))));
    }
}
