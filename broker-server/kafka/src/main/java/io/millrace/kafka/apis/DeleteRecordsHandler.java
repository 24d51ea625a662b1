package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DELETE;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.DeleteRecordsRequest;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsPartition;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsTopic;
import io.millrace.kafka.messages.DeleteRecordsResponse;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsPartitionResult;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsTopicResult;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;

final class DeleteRecordsHandler implements Handler<DeleteRecordsRequest> {
    private final BrokerCore core;

    DeleteRecordsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(DeleteRecordsRequest request, Call call) {
        return Futures.map(request.topics(), topic -> answer(topic, request.timeoutMs(), call))
                .thenApply(topics -> Reply.of(new DeleteRecordsResponse().topics(topics)));
    }

    private CompletableFuture<DeleteRecordsTopicResult> answer(DeleteRecordsTopic wanted, int timeoutMs, Call call) {
        Outcome<Topic> topic = TopicRef.named(wanted.name()).find(core.image(), DELETE, call);
        return Futures.map(wanted.partitions(), partition -> answer(topic, partition, timeoutMs))
                .thenApply(partitions ->
                        new DeleteRecordsTopicResult().name(wanted.name()).partitions(partitions));
    }

    private CompletableFuture<DeleteRecordsPartitionResult> answer(
            Outcome<Topic> topic, DeleteRecordsPartition wanted, int timeoutMs) {
        CompletableFuture<Outcome<Long>> start = topic.then(() -> core.recordDeletions()
                .deleteBefore(topic.value(), wanted.partitionIndex(), wanted.offset(), timeoutMs));
        return start.thenApply(outcome -> new DeleteRecordsPartitionResult()
                .partitionIndex(wanted.partitionIndex())
                .errorCode(outcome.error().kafkaCode())
                .lowWatermark(outcome.isOk() ? outcome.value() : -1));
    }
}
