package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.CreatePartitionsRequest;
import io.millrace.kafka.messages.CreatePartitionsRequest.CreatePartitionsAssignment;
import io.millrace.kafka.messages.CreatePartitionsRequest.CreatePartitionsTopic;
import io.millrace.kafka.messages.CreatePartitionsResponse;
import io.millrace.kafka.messages.CreatePartitionsResponse.CreatePartitionsTopicResult;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;

final class CreatePartitionsHandler implements Handler<CreatePartitionsRequest> {

    private final BrokerCore core;

    CreatePartitionsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(CreatePartitionsRequest request, Call call) {
        return TopicChanges.run(
                        request.topics(),
                        CreatePartitionsTopic::name,
                        topic -> call.rights()
                                .onTopic(ALTER, topic.name())
                                .then(() -> grow(topic, request.validateOnly(), request.timeoutMs())),
                        (topic, outcome) -> new CreatePartitionsTopicResult()
                                .name(topic.name())
                                .errorCode(Errors.code(outcome.error(), call))
                                .errorMessage(Errors.message(outcome)))
                .thenApply(results -> Reply.of(new CreatePartitionsResponse().results(results)));
    }

    private CompletableFuture<Outcome<Integer>> grow(CreatePartitionsTopic topic, boolean validateOnly, int timeoutMs) {
        List<CreatePartitionsAssignment> assigned = topic.assignments();
        List<List<Integer>> replicas = assigned == null
                ? null
                : assigned.stream().map(CreatePartitionsAssignment::brokerIds).toList();
        return core.topics().addPartitions(topic.name(), topic.count(), replicas, validateOnly, timeoutMs);
    }
}
