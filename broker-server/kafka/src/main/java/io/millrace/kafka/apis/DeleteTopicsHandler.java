package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.DeletedTopic;
import io.millrace.core.security.Rights;
import io.millrace.kafka.messages.DeleteTopicsRequest;
import io.millrace.kafka.messages.DeleteTopicsResponse;
import io.millrace.kafka.messages.DeleteTopicsResponse.DeletableTopicResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.Uuids;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class DeleteTopicsHandler implements Handler<DeleteTopicsRequest> {
    private record Target(@Nullable String name, UUID id) {}

    private final BrokerCore core;

    DeleteTopicsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(DeleteTopicsRequest request, Call call) {
        List<Target> targets = Stream.concat(
                        request.topicNames().stream().map(name -> new Target(name, Uuids.ZERO)),
                        request.topics().stream().map(topic -> new Target(topic.name(), topic.topicId())))
                .toList();
        return TopicChanges.run(
                        targets,
                        target -> target,
                        target -> delete(target, request.timeoutMs(), call.rights()),
                        (target, outcome) -> result(target, outcome, call))
                .thenApply(results -> Reply.of(new DeleteTopicsResponse().responses(results)));
    }

    private CompletableFuture<Outcome<DeletedTopic>> delete(Target target, int timeoutMs, Rights rights) {
        String name = target.name();
        if ((name == null) == target.id().equals(Uuids.ZERO)) {
            return Errors.refused(ErrorCode.INVALID_REQUEST, "Give either a topic's name or its id.");
        }
        return name == null
                ? rights.toDeleteTopic(target.id(), core.image())
                        .then(() -> core.topics().delete(target.id(), timeoutMs))
                : rights.toDeleteTopic(name).then(() -> core.topics().delete(name, timeoutMs));
    }

    private static DeletableTopicResult result(Target target, Outcome<DeletedTopic> outcome, Call call) {
        var result = new DeletableTopicResult()
                .errorCode(Errors.code(outcome.error(), call))
                .errorMessage(Errors.message(outcome));
        return outcome.isOk()
                ? result.name(outcome.value().name()).topicId(outcome.value().id())
                : result.name(target.name()).topicId(target.id());
    }
}
