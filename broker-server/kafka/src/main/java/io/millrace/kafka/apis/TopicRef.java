package io.millrace.kafka.apis;

import io.millrace.core.TopicNames;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.Uuids;
import io.millrace.metadata.access.Operation;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.UUID;

/** A topic as a request names it: by id in newer versions, and by name in older ones. */
record TopicRef(String name, UUID id, boolean isById) {
    // These do not quote the name, which may be long: a refusal is repeated for each partition of the request.
    private static final Outcome<Topic> UNKNOWN_NAME =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "No topic has this name.");
    private static final Outcome<Topic> UNKNOWN_ID =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_ID, "No topic has this id.");

    static TopicRef named(String name) {
        return new TopicRef(name, Uuids.ZERO, false);
    }

    /** The right comes first, so that the answer says nothing of which names exist. */
    Outcome<Topic> find(ClusterImage image, Operation operation, Call call) {
        Outcome<Topic> found = find(image);
        return isById
                ? found.flatMap(topic ->
                        call.rights().onUnnamedTopic(operation, topic.name()).and(found))
                : call.rights().onTopic(operation, name).and(found);
    }

    /** For a caller whose right has been checked. */
    Outcome<Topic> find(ClusterImage image) {
        Topic topic = isById ? image.topic(id) : image.topic(name);
        if (topic == null) {
            return isById ? UNKNOWN_ID : UNKNOWN_NAME;
        }
        return Outcome.ok(topic);
    }

    /** Like {@link #find}, for the APIs that tell a name that no topic can have from one that none has yet. */
    Outcome<Topic> describe(ClusterImage image, Operation operation, Call call) {
        Outcome<Topic> found = find(image, operation, call);
        return found.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                ? TopicNames.check(name).and(found)
                : found;
    }
}
