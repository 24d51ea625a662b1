package io.millrace.kafka.request;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.UUID;

/** A topic as a request names it: by id in newer versions, and by name in older ones. */
public record TopicRef(String name, UUID id, boolean isById) {
    // These do not quote the name, which may be long: a refusal is repeated for each partition of the request.
    private static final Outcome<Topic> UNKNOWN_NAME =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "No topic has this name.");
    private static final Outcome<Topic> UNKNOWN_ID =
            Outcome.refused(ErrorCode.UNKNOWN_TOPIC_ID, "No topic has this id.");

    public static TopicRef named(String name) {
        return new TopicRef(name, Uuids.ZERO, false);
    }

    /** The right comes first, so that the answer says nothing of which names exist. */
    public Outcome<Topic> find(ClusterImage image, AclOperation operation, RequestContext context) {
        Outcome<Topic> found = find(image);
        return isById
                ? found.flatMap(topic -> context.permissions()
                        .onUnnamedTopic(operation, topic.name())
                        .and(found))
                : context.permissions().onTopic(operation, name).and(found);
    }

    /** For a caller whose right has been checked. */
    public Outcome<Topic> find(ClusterImage image) {
        Topic topic = isById ? image.topic(id) : image.topic(name);
        if (topic == null) {
            return isById ? UNKNOWN_ID : UNKNOWN_NAME;
        }
        return Outcome.ok(topic);
    }

    /** Like {@link #find}, for the APIs that tell a name that no topic can have from one that none has yet. */
    public Outcome<Topic> describe(ClusterImage image, AclOperation operation, RequestContext context) {
        Outcome<Topic> found = find(image, operation, context);
        return found.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                ? TopicNames.check(name).and(found)
                : found;
    }
}
