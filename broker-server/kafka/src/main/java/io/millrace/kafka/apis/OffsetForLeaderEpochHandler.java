package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderPartition;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest.OffsetForLeaderTopic;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.EpochEndOffset;
import io.millrace.kafka.messages.OffsetForLeaderEpochResponse.OffsetForLeaderTopicResult;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;

final class OffsetForLeaderEpochHandler implements Handler<OffsetForLeaderEpochRequest> {
    private final BrokerCore core;

    OffsetForLeaderEpochHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(OffsetForLeaderEpochRequest request, Call call) {
        return Futures.map(request.topics(), topic -> answer(topic, call))
                .thenApply(topics -> Reply.of(new OffsetForLeaderEpochResponse().topics(topics)));
    }

    private CompletableFuture<OffsetForLeaderTopicResult> answer(OffsetForLeaderTopic wanted, Call call) {
        Outcome<Topic> topic = TopicRef.named(wanted.topic()).find(core.image(), DESCRIBE, call);
        return Futures.map(wanted.partitions(), partition -> answer(topic, partition))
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
