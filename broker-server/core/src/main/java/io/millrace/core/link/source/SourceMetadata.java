package io.millrace.core.link.source;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The brokers and topics of a link's source. A topic that was asked for may be refused. */
public record SourceMetadata(String clusterId, List<Address> brokers, Map<String, Outcome<SourceTopic>> topics) {
    /** Refuses if the source has partitions of the topic beyond this many. */
    public Outcome<Done> checkPartitionCount(String name, int count) {
        Outcome<SourceTopic> topic = topics.get(name);
        int atSource =
                topic == null || !topic.isOk() ? 0 : topic.value().partitions().size();
        return atSource <= count
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_PARTITIONS,
                        "The topic has " + atSource + " partitions at the source, and only " + count + " here.");
    }

    /** The partition's leader, provided that the topic is still the one with that id. */
    public Outcome<SourcePartition> route(TopicPartition name, UUID topicId) {
        Outcome<SourceTopic> topic = topics.get(name.topic());
        if (topic == null || topic.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    "The topic has been deleted at the source. Promote it with --force, or delete it here.");
        }
        return topic.flatMap(found -> {
            if (!found.id().equals(topicId)) {
                return Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        "The topic has been deleted and created again at the source. Promote it with --force, or delete it here to copy the new one.");
            }
            return name.partition() < found.partitions().size()
                    ? found.partitions().get(name.partition())
                    : Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The source has no partition " + name + ".");
        });
    }
}
