package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.BrokerCore;
import io.millrace.core.Refusals;
import io.millrace.core.TopicNames;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.Operation;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Looks topics up by name. The futures complete on the call's loop, and fail with the status that ends the call. */
final class TopicFinder {
    /** A topic made through another broker a moment ago may still be on its way to this one. */
    private static final int GRACE_MS = 300;

    private final BrokerCore core;

    TopicFinder(BrokerCore core) {
        this.core = core;
    }

    CompletableFuture<Topic> find(Call call, Operation operation, String name) {
        Statuses.demand(call.rights().onTopic(operation, name));
        return awaitBriefly(call, () -> topic(name));
    }

    CompletableFuture<PartitionId> find(Call call, Operation operation, String name, int index) {
        Statuses.demand(call.rights().onTopic(operation, name));
        return findUnchecked(call, name, index);
    }

    /** For a caller whose right has been checked. */
    CompletableFuture<PartitionId> findUnchecked(Call call, String name, int index) {
        return awaitBriefly(call, () -> partition(name, index));
    }

    CompletableFuture<Topic> findOrCreate(Call call, Operation operation, String name) {
        Statuses.demand(call.rights().onTopic(operation, name));
        Outcome<Topic> known = topic(name);
        if (known.isOk()) {
            return completedFuture(known.value());
        }
        return call.onLoop(core.topics().createOnDemand(name, call.rights()))
                .thenCompose(created -> created.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                        ? find(call, operation, name)
                        : completedFuture(Statuses.valueOrThrow(created)));
    }

    /** Only what this broker knows just now, for a caller whose right has been checked. */
    Outcome<PartitionId> partition(String name, int index) {
        return topic(name)
                .flatMap(topic -> topic.partition(index) == null
                        ? Refusals.unknownPartition(topic, index)
                        : Outcome.ok(new PartitionId(topic.id(), index)));
    }

    private Outcome<Topic> topic(String name) {
        Topic topic = core.image().topic(name);
        return topic == null ? TopicNames.check(name).flatMap(Refusals::unknownTopic) : Outcome.ok(topic);
    }

    private static <T> CompletableFuture<T> awaitBriefly(Call call, Supplier<Outcome<T>> lookUp) {
        Outcome<T> first = lookUp.get();
        if (first.isOk()) {
            return completedFuture(first.value());
        }
        return call.retry(
                        call.deadline().minimum(Call.after(GRACE_MS)),
                        error -> error == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        () -> completedFuture(lookUp.get()))
                .thenApply(Statuses::valueOrThrow);
    }
}
