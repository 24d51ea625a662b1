package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Looks topics up by name. The futures complete on the call's loop, and fail with a RefusedException. */
public final class TopicResolver {
    /** The metadata of a topic that was just created through another broker may not have arrived yet. */
    private static final int GRACE_MS = 300;

    private final MetadataCache metadata;
    private final TopicAdmin topics;

    public TopicResolver(MetadataCache metadata, TopicAdmin topics) {
        this.metadata = metadata;
        this.topics = topics;
    }

    public CompletableFuture<Topic> find(CallContext call, TopicAction action, String name) {
        RefusedException.demand(call.permissions().onTopic(action, name));
        return awaitBriefly(call, () -> topic(name));
    }

    public CompletableFuture<PartitionId> find(CallContext call, TopicAction action, String name, int index) {
        RefusedException.demand(call.permissions().onTopic(action, name));
        return findUnchecked(call, name, index);
    }

    /** For a caller whose permissions have been checked. */
    public CompletableFuture<PartitionId> findUnchecked(CallContext call, String name, int index) {
        return awaitBriefly(call, () -> partition(name, index));
    }

    public CompletableFuture<Topic> findOrCreate(CallContext call, TopicAction action, String name) {
        RefusedException.demand(call.permissions().onTopic(action, name));
        Outcome<Topic> known = topic(name);
        if (known.isOk()) {
            return completedFuture(known.value());
        }
        return call.onLoop(topics.createOnDemand(name, call.permissions()))
                .thenCompose(created -> created.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                        ? find(call, action, name)
                        : completedFuture(RefusedException.valueOrThrow(created)));
    }

    /** Only what this broker knows just now, for a caller whose permissions have been checked. */
    public Outcome<PartitionId> partition(String name, int index) {
        return topic(name)
                .flatMap(topic -> topic.partition(index) == null
                        ? Refusals.unknownPartition(topic, index)
                        : Outcome.ok(new PartitionId(topic.id(), index)));
    }

    private Outcome<Topic> topic(String name) {
        Topic topic = metadata.image().topic(name);
        return topic == null ? TopicNames.check(name).flatMap(Refusals::unknownTopic) : Outcome.ok(topic);
    }

    private static <T> CompletableFuture<T> awaitBriefly(CallContext call, Supplier<Outcome<T>> lookUp) {
        Outcome<T> first = lookUp.get();
        if (first.isOk()) {
            return completedFuture(first.value());
        }
        return call.retry(
                        call.deadline().minimum(call.after(GRACE_MS)),
                        error -> error == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        () -> completedFuture(lookUp.get()))
                .thenApply(RefusedException::valueOrThrow);
    }
}
