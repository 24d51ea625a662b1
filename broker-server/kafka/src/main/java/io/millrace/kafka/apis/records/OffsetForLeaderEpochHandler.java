package io.millrace.kafka.apis.records;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.authorized.AuthorizedRecords.TopicOffsets;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderPartition;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderTopic;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.EpochEndOffset;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.OffsetForLeaderTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

public final class OffsetForLeaderEpochHandler implements ApiHandler<OffsetForLeaderEpochRequest> {
    private final AuthorizedRecords records;

    public OffsetForLeaderEpochHandler(AuthorizedRecords records) {
        this.records = records;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.OFFSET_FOR_LEADER_EPOCH, OffsetForLeaderEpochRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetForLeaderEpochRequest request, RequestContext context) {
        return Futures.map(request.topics(), topic -> answer(topic, context))
                .thenApply(topics -> KafkaResponse.of(new OffsetForLeaderEpochResponse().topics(topics)));
    }

    private CompletableFuture<OffsetForLeaderTopicResult> answer(OffsetForLeaderTopic wanted, RequestContext context) {
        Outcome<TopicOffsets> topic = records.offsetsOf(context.permissions(), wanted.topic());
        return Futures.map(wanted.partitions(), partition -> answer(topic, partition))
                .thenApply(partitions ->
                        new OffsetForLeaderTopicResult().topic(wanted.topic()).partitions(partitions));
    }

    private CompletableFuture<EpochEndOffset> answer(Outcome<TopicOffsets> topic, OffsetForLeaderPartition wanted) {
        var result = new EpochEndOffset().partition(wanted.partition());
        if (!topic.isOk()) {
            return CompletableFuture.completedFuture(
                    result.errorCode(topic.error().kafkaCode()));
        }
        return topic.value()
                .endOfEpoch(wanted.partition(), wanted.currentLeaderEpoch(), wanted.leaderEpoch())
                .thenApply(end -> end.isOk()
                        ? result.leaderEpoch(end.value().epoch())
                                .endOffset(end.value().endOffset())
                        : result.errorCode(end.error().kafkaCode()));
    }
}
