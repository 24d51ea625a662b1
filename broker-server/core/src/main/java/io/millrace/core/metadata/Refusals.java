package io.millrace.core.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.LogChangedException;
import java.io.IOException;

/** Refusals that several operations share. */
public final class Refusals {
    private Refusals() {}

    public static <T> Outcome<T> unknownTopic(String name) {
        return Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "Topic '" + name + "' does not exist.");
    }

    public static <T> Outcome<T> unknownPartition(Topic topic, int partition) {
        return Outcome.refused(
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                "Topic '" + topic.name() + "' has " + topic.partitionCount() + " partition(s), so no partition "
                        + partition + ".");
    }

    public static <T> Outcome<T> watermarkUnknown(TopicPartition name) {
        return Outcome.refused(
                ErrorCode.OFFSET_NOT_AVAILABLE, "The new leader of " + name + " does not know its latest offset yet.");
    }

    public static <T> Outcome<T> unreadable(TopicPartition name, IOException cause) {
        return cause instanceof LogChangedException
                ? Outcome.refused(
                        ErrorCode.NOT_LEADER_OR_FOLLOWER, "The log of " + name + " changed meanwhile; ask again.")
                : Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, "Reading " + name + " failed: " + cause.getMessage());
    }
}
