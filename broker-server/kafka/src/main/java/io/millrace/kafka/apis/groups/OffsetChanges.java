package io.millrace.kafka.apis.groups;

import static io.millrace.metadata.access.AclOperation.READ;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The partitions of a request that changes offsets, and what became of each. */
final class OffsetChanges {
    private final ClusterImage image;
    private final RequestContext context;
    private final Map<TopicRef, Outcome<Topic>> judged = new HashMap<>();
    private final Map<TopicPartition, OffsetCommit> commits = new LinkedHashMap<>();

    OffsetChanges(ClusterImage image, RequestContext context) {
        this.context = context;
        this.image = image;
    }

    /** Passes over a topic that does not exist, or that the caller may not read. */
    void add(TopicRef ref, int index, long offset, int leaderEpoch, @Nullable String metadata) {
        Outcome<Topic> topic = find(ref);
        if (topic.isOk()) {
            commits.put(
                    new TopicPartition(topic.value().name(), index),
                    new OffsetCommit(offset, leaderEpoch, requireNonNullElse(metadata, "")));
        }
    }

    Map<TopicPartition, OffsetCommit> commits() {
        return commits;
    }

    short errorCode(TopicRef ref, int index, Outcome<Map<TopicPartition, ErrorCode>> outcome) {
        boolean isBarred = outcome.error() == ErrorCode.GROUP_AUTHORIZATION_FAILED
                || outcome.error() == ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
        Outcome<ErrorCode> own = (isBarred ? outcome.<Topic>refusal() : find(ref))
                .flatMap(topic -> outcome.map(
                        refused -> refused.getOrDefault(new TopicPartition(topic.name(), index), ErrorCode.NONE)));
        return KafkaErrors.code(own.isOk() ? own.value() : own.error(), context);
    }

    /** Asked once: the ACLs may change before the reply, which must not acknowledge what was passed over. */
    private Outcome<Topic> find(TopicRef ref) {
        return judged.computeIfAbsent(ref, key -> ref.find(image, READ, context));
    }
}
