package io.millrace.kafka.apis;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.groups.OffsetCommit;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The partitions of a request that changes offsets, and what became of each. */
final class OffsetChanges {
    private final ClusterImage image;
    private final Map<TopicPartition, OffsetCommit> commits = new LinkedHashMap<>();

    OffsetChanges(ClusterImage image) {
        this.image = image;
    }

    /** Passes over a topic that does not exist. */
    void add(TopicRef ref, int index, long offset, int leaderEpoch, @Nullable String metadata) {
        Outcome<Topic> topic = ref.find(image);
        if (topic.isOk()) {
            commits.put(
                    new TopicPartition(topic.value().name(), index),
                    new OffsetCommit(offset, leaderEpoch, requireNonNullElse(metadata, "")));
        }
    }

    Map<TopicPartition, OffsetCommit> commits() {
        return commits;
    }

    short errorCode(TopicRef ref, int index, Outcome<Map<TopicPartition, ErrorCode>> outcome, Call call) {
        Outcome<ErrorCode> own = ref.find(image)
                .flatMap(topic -> outcome.map(
                        refused -> refused.getOrDefault(new TopicPartition(topic.name(), index), ErrorCode.NONE)));
        return Errors.code(own.isOk() ? own.value() : own.error(), call);
    }
}
