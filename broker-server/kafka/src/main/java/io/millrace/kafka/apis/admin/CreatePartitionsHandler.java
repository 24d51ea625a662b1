package io.millrace.kafka.apis.admin;

import io.millrace.core.admin.TopicAdmin;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.CreatePartitionsRequest;
import io.millrace.kafka.messages.CreatePartitionsRequest.CreatePartitionsAssignment;
import io.millrace.kafka.messages.CreatePartitionsRequest.CreatePartitionsTopic;
import io.millrace.kafka.messages.CreatePartitionsResponse;
import io.millrace.kafka.messages.CreatePartitionsResponse.CreatePartitionsTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

public final class CreatePartitionsHandler implements ApiHandler<CreatePartitionsRequest> {

    private static final int FIRST_VERSION_WITH_STRICT_QUOTA = 3;

    private final TopicAdmin admin;

    public CreatePartitionsHandler(TopicAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.CREATE_PARTITIONS, CreatePartitionsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(CreatePartitionsRequest request, RequestContext context) {
        return new TopicChanges(admin, context, FIRST_VERSION_WITH_STRICT_QUOTA)
                .run(
                        request.topics(),
                        CreatePartitionsTopic::name,
                        (topics, topic) -> topics.addPartitions(
                                context.permissions(),
                                topic.name(),
                                topic.count(),
                                replicasOf(topic),
                                request.validateOnly(),
                                request.timeoutMs()),
                        (topic, outcome) -> new CreatePartitionsTopicResult()
                                .name(topic.name())
                                .errorCode(KafkaErrors.code(outcome.error(), context))
                                .errorMessage(KafkaErrors.message(outcome)))
                .thenApply(results -> KafkaResponse.of(new CreatePartitionsResponse().results(results)));
    }

    private static @Nullable List<List<Integer>> replicasOf(CreatePartitionsTopic topic) {
        List<CreatePartitionsAssignment> assigned = topic.assignments();
        return assigned == null
                ? null
                : assigned.stream().map(CreatePartitionsAssignment::brokerIds).toList();
    }
}
