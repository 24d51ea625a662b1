package io.millrace.kafka.apis.records;

import static io.millrace.metadata.access.AclOperation.DELETE;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.kafka.messages.DeleteRecordsRequest;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsPartition;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsTopic;
import io.millrace.kafka.messages.DeleteRecordsResponse;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsPartitionResult;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;

public final class DeleteRecordsHandler implements ApiHandler<DeleteRecordsRequest> {
    private final BrokerServer core;

    public DeleteRecordsHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DeleteRecordsRequest request, RequestContext context) {
        return HandlerFutures.map(request.topics(), topic -> answer(topic, request.timeoutMs(), context))
                .thenApply(topics -> KafkaResponse.of(new DeleteRecordsResponse().topics(topics)));
    }

    private CompletableFuture<DeleteRecordsTopicResult> answer(
            DeleteRecordsTopic wanted, int timeoutMs, RequestContext context) {
        Outcome<Topic> topic = TopicRef.named(wanted.name()).find(core.image(), DELETE, context);
        return HandlerFutures.map(wanted.partitions(), partition -> answer(topic, partition, timeoutMs))
                .thenApply(partitions ->
                        new DeleteRecordsTopicResult().name(wanted.name()).partitions(partitions));
    }

    private CompletableFuture<DeleteRecordsPartitionResult> answer(
            Outcome<Topic> topic, DeleteRecordsPartition wanted, int timeoutMs) {
        CompletableFuture<Outcome<Long>> start = topic.then(() ->
                core.recordDeleter().deleteBefore(topic.value(), wanted.partitionIndex(), wanted.offset(), timeoutMs));
        return start.thenApply(outcome -> new DeleteRecordsPartitionResult()
                .partitionIndex(wanted.partitionIndex())
                .errorCode(outcome.error().kafkaCode())
                .lowWatermark(outcome.isOk() ? outcome.value() : -1));
    }
}
