package io.millrace.kafka.apis.records;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderPartition;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderTopic;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.EpochEndOffset;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.OffsetForLeaderTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;

public final class OffsetForLeaderEpochHandler implements ApiHandler<OffsetForLeaderEpochRequest> {
    private final BrokerServer core;

    public OffsetForLeaderEpochHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetForLeaderEpochRequest request, RequestContext context) {
        return HandlerFutures.map(request.topics(), topic -> answer(topic, context))
                .thenApply(topics -> KafkaResponse.of(new OffsetForLeaderEpochResponse().topics(topics)));
    }

    private CompletableFuture<OffsetForLeaderTopicResult> answer(OffsetForLeaderTopic wanted, RequestContext context) {
        Outcome<Topic> topic = TopicRef.named(wanted.topic()).find(core.image(), DESCRIBE, context);
        return HandlerFutures.map(wanted.partitions(), partition -> answer(topic, partition))
                .thenApply(partitions ->
                        new OffsetForLeaderTopicResult().topic(wanted.topic()).partitions(partitions));
    }

    private CompletableFuture<EpochEndOffset> answer(Outcome<Topic> topic, OffsetForLeaderPartition wanted) {
        var result = new EpochEndOffset().partition(wanted.partition());
        if (!topic.isOk()) {
            return CompletableFuture.completedFuture(
                    result.errorCode(topic.error().kafkaCode()));
        }
        return core.offsets()
                .endOfEpoch(topic.value(), wanted.partition(), wanted.currentLeaderEpoch(), wanted.leaderEpoch())
                .thenApply(end -> end.isOk()
                        ? result.leaderEpoch(end.value().epoch())
                                .endOffset(end.value().endOffset())
                        : result.errorCode(end.error().kafkaCode()));
    }
}
