package io.millrace.kafka.apis.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.admin.DeletedTopic;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DeleteTopicsRequest;
import io.millrace.kafka.messages.DeleteTopicsResponse;
import io.millrace.kafka.messages.DeleteTopicsResponse.DeletableTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class DeleteTopicsHandler implements ApiHandler<DeleteTopicsRequest> {
    private record Target(@Nullable String name, UUID id) {}

    private static final int FIRST_VERSION_WITH_STRICT_QUOTA = 5;

    private final TopicAdmin admin;

    public DeleteTopicsHandler(TopicAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DELETE_TOPICS, DeleteTopicsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DeleteTopicsRequest request, RequestContext context) {
        List<Target> targets = Stream.concat(
                        request.topicNames().stream().map(name -> new Target(name, Uuids.ZERO)),
                        request.topics().stream().map(topic -> new Target(topic.name(), topic.topicId())))
                .toList();
        return new TopicChanges(admin, context, FIRST_VERSION_WITH_STRICT_QUOTA)
                .run(
                        targets,
                        target -> target,
                        (topics, target) -> delete(topics, target, request.timeoutMs(), context.permissions()),
                        (target, outcome) -> result(target, outcome, context))
                .thenApply(results -> KafkaResponse.of(new DeleteTopicsResponse().responses(results)));
    }

    private static CompletableFuture<Outcome<DeletedTopic>> delete(
            TopicAdmin admin, Target target, int timeoutMs, Permissions permissions) {
        String name = target.name();
        if ((name == null) == target.id().equals(Uuids.ZERO)) {
            return KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "Give either a topic's name or its id.");
        }
        return name == null
                ? admin.delete(permissions, target.id(), timeoutMs)
                : admin.delete(permissions, name, timeoutMs);
    }

    private static DeletableTopicResult result(Target target, Outcome<DeletedTopic> outcome, RequestContext context) {
        var result = new DeletableTopicResult()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .errorMessage(KafkaErrors.message(outcome));
        return outcome.isOk()
                ? result.name(outcome.value().name()).topicId(outcome.value().id())
                : result.name(target.name()).topicId(target.id());
    }
}
