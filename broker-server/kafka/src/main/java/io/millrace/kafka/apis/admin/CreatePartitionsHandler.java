package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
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

public final class CreatePartitionsHandler implements ApiHandler<CreatePartitionsRequest> {

    private final BrokerServer core;

    public CreatePartitionsHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(CreatePartitionsRequest request, RequestContext context) {
        return TopicChanges.run(
                        request.topics(),
                        CreatePartitionsTopic::name,
                        topic -> context.permissions()
                                .onTopic(ALTER, topic.name())
                                .then(() -> grow(topic, request.validateOnly(), request.timeoutMs())),
                        (topic, outcome) -> new CreatePartitionsTopicResult()
                                .name(topic.name())
                                .errorCode(KafkaErrors.code(outcome.error(), context))
                                .errorMessage(KafkaErrors.message(outcome)))
                .thenApply(results -> KafkaResponse.of(new CreatePartitionsResponse().results(results)));
    }

    private CompletableFuture<Outcome<Integer>> grow(CreatePartitionsTopic topic, boolean validateOnly, int timeoutMs) {
        List<CreatePartitionsAssignment> assigned = topic.assignments();
        List<List<Integer>> replicas = assigned == null
                ? null
                : assigned.stream().map(CreatePartitionsAssignment::brokerIds).toList();
        return core.topics().addPartitions(topic.name(), topic.count(), replicas, validateOnly, timeoutMs);
    }
}
