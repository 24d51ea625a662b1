package io.millrace.core.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.UUID;

/** A topic as a request names it: by id in newer versions of the Kafka protocol, and by name in older ones. */
public record TopicRef(String name, UUID id, boolean isById) {
    // These do not quote the name, which may be long: a refusal is repeated for each partition of the request.
    private static final Outcome<Topic> UNKNOWN_NAME =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "No topic has this name.");
    private static final Outcome<Topic> UNKNOWN_ID =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_ID, "No topic has this id.");

    public static TopicRef named(String name) {
        return new TopicRef(name, Uuids.ZERO, false);
    }

    public static TopicRef withId(UUID id) {
        return new TopicRef("", id, true);
    }

    /** Checks no permission. */
    public Outcome<Topic> find(ClusterImage image) {
        Topic topic = isById ? image.topic(id) : image.topic(name);
        if (topic == null) {
            return isById ? UNKNOWN_ID : UNKNOWN_NAME;
        }
        return Outcome.ok(topic);
    }

    /** For the APIs that tell an illegal name, with INVALID_TOPIC_EXCEPTION, from a name that no topic has yet. */
    public Outcome<Topic> refuseIfIllegal(Outcome<Topic> found) {
        return found.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                ? TopicNames.check(name).and(found)
                : found;
    }
}
