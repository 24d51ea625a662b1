package io.millrace.kafka.apis.records;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.authorized.AuthorizedRecords.TopicDeleter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DeleteRecordsRequest;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsPartition;
import io.millrace.kafka.messages.DeleteRecordsRequest.DeleteRecordsTopic;
import io.millrace.kafka.messages.DeleteRecordsResponse;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsPartitionResult;
import io.millrace.kafka.messages.DeleteRecordsResponse.DeleteRecordsTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

public final class DeleteRecordsHandler implements ApiHandler<DeleteRecordsRequest> {
    private final AuthorizedRecords records;

    public DeleteRecordsHandler(AuthorizedRecords records) {
        this.records = records;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DELETE_RECORDS, DeleteRecordsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DeleteRecordsRequest request, RequestContext context) {
        return Futures.map(request.topics(), topic -> answer(topic, request.timeoutMs(), context))
                .thenApply(topics -> KafkaResponse.of(new DeleteRecordsResponse().topics(topics)));
    }

    private CompletableFuture<DeleteRecordsTopicResult> answer(
            DeleteRecordsTopic wanted, int timeoutMs, RequestContext context) {
        TopicDeleter topic = records.deleterOf(context.permissions(), wanted.name());
        return Futures.map(wanted.partitions(), partition -> answer(topic, partition, timeoutMs))
                .thenApply(partitions ->
                        new DeleteRecordsTopicResult().name(wanted.name()).partitions(partitions));
    }

    private CompletableFuture<DeleteRecordsPartitionResult> answer(
            TopicDeleter topic, DeleteRecordsPartition wanted, int timeoutMs) {
        CompletableFuture<Outcome<Long>> start =
                topic.deleteBefore(wanted.partitionIndex(), wanted.offset(), timeoutMs);
        return start.thenApply(outcome -> new DeleteRecordsPartitionResult()
                .partitionIndex(wanted.partitionIndex())
                .errorCode(outcome.error().kafkaCode())
                .lowWatermark(outcome.isOk() ? outcome.value() : -1));
    }
}
