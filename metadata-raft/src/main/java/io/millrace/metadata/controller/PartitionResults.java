package io.millrace.metadata.controller;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.proto.PartitionResult;

/** Looks up the partitions that a call names, and builds the result for each. */
final class PartitionResults {
    private PartitionResults() {}

    static PartitionName name(Topic topic, int index) {
        return PartitionName.newBuilder()
                .setTopic(topic.name())
                .setPartition(index)
                .build();
    }

    static String label(PartitionName name) {
        return name.getTopic() + "-" + name.getPartition();
    }

    static Outcome<PartitionId> find(PartitionName name, ClusterImage image) {
        Topic topic = image.topic(name.getTopic());
        if (topic == null) {
            return TopicDecisions.unknownTopic(name.getTopic());
        }
        return topic.partition(name.getPartition()) == null
                ? Outcome.refused(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        "Topic '" + topic.name() + "' has no partition " + name.getPartition() + ".")
                : Outcome.ok(new PartitionId(topic.id(), name.getPartition()));
    }

    static PartitionResult of(PartitionName name, Outcome<?> outcome) {
        var result = PartitionResult.newBuilder().setName(name).setMessage(outcome.message());
        return result.setError(outcome.isOk() ? "" : outcome.error().name()).build();
    }
}
