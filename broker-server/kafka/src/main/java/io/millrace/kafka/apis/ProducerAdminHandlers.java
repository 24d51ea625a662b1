package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.BrokerCore;
import io.millrace.core.TopicNames;
import io.millrace.core.coordinator.Done;
import io.millrace.core.transactions.Participants;
import io.millrace.core.transactions.Producer;
import io.millrace.kafka.messages.DescribeProducersRequest;
import io.millrace.kafka.messages.DescribeProducersResponse;
import io.millrace.kafka.messages.DescribeProducersResponse.PartitionResponse;
import io.millrace.kafka.messages.DescribeProducersResponse.ProducerState;
import io.millrace.kafka.messages.DescribeProducersResponse.TopicResponse;
import io.millrace.kafka.messages.WriteTxnMarkersRequest;
import io.millrace.kafka.messages.WriteTxnMarkersRequest.WritableTxnMarker;
import io.millrace.kafka.messages.WriteTxnMarkersRequest.WritableTxnMarkerTopic;
import io.millrace.kafka.messages.WriteTxnMarkersResponse;
import io.millrace.kafka.messages.WriteTxnMarkersResponse.WritableTxnMarkerPartitionResult;
import io.millrace.kafka.messages.WriteTxnMarkersResponse.WritableTxnMarkerResult;
import io.millrace.kafka.messages.WriteTxnMarkersResponse.WritableTxnMarkerTopicResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.ActiveProducer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** What an operator asks of a partition's leader to find and end a transaction that holds its readers back. */
final class ProducerAdminHandlers {
    private final BrokerCore core;

    ProducerAdminHandlers(BrokerCore core) {
        this.core = core;
    }

    CompletableFuture<Reply> describe(DescribeProducersRequest request, Call call) {
        return Futures.map(
                        request.topics(),
                        topic -> Futures.map(
                                        topic.partitionIndexes().stream()
                                                .distinct()
                                                .toList(),
                                        index -> on(
                                                        TopicRef.named(topic.name())
                                                                .describe(core.image(), READ, call),
                                                        index,
                                                        participants()::producers)
                                                .thenApply(outcome ->
                                                        producers(outcome, call).partitionIndex(index)))
                                .thenApply(partitions ->
                                        new TopicResponse().name(topic.name()).partitions(partitions)))
                .thenApply(topics -> Reply.of(new DescribeProducersResponse().topics(topics)));
    }

    CompletableFuture<Reply> writeMarkers(WriteTxnMarkersRequest request, Call call) {
        return Futures.map(
                        request.markers(),
                        marker -> Futures.map(marker.topics(), topic -> write(marker, topic, call))
                                .thenApply(topics -> new WritableTxnMarkerResult()
                                        .producerId(marker.producerId())
                                        .topics(topics)))
                .thenApply(markers -> Reply.of(new WriteTxnMarkersResponse().markers(markers)));
    }

    private CompletableFuture<WritableTxnMarkerTopicResult> write(
            WritableTxnMarker marker, WritableTxnMarkerTopic topic, Call call) {
        Outcome<Topic> found = call.rights()
                .toAbortInPartition()
                .and(TopicNames.check(topic.name()))
                .and(TopicRef.named(topic.name()).find(core.image()));
        return Futures.map(
                        topic.partitionIndexes(),
                        index -> on(found, index, id -> abort(marker, id))
                                .thenApply(outcome -> new WritableTxnMarkerPartitionResult()
                                        .partitionIndex(index)
                                        .errorCode(Errors.code(outcome.error(), call))))
                .thenApply(partitions ->
                        new WritableTxnMarkerTopicResult().name(topic.name()).partitions(partitions));
    }

    private CompletableFuture<Outcome<Done>> abort(WritableTxnMarker marker, PartitionId partition) {
        return marker.transactionResult()
                ? Errors.refused(ErrorCode.INVALID_REQUEST, "Only its coordinator can commit a transaction.")
                : participants()
                        .abort(
                                partition,
                                new Producer(marker.producerId(), marker.producerEpoch()),
                                marker.coordinatorEpoch());
    }

    private static <T> CompletableFuture<Outcome<T>> on(
            Outcome<Topic> topic, int index, Function<PartitionId, CompletableFuture<Outcome<T>>> action) {
        return topic.then(() -> action.apply(new PartitionId(topic.value().id(), index)));
    }

    private Participants participants() {
        return core.transactions().participants();
    }

    private static PartitionResponse producers(Outcome<List<ActiveProducer>> outcome, Call call) {
        return new PartitionResponse()
                .errorCode(Errors.code(outcome.error(), call))
                .errorMessage(Errors.message(outcome))
                .activeProducers(outcome.orElse(List.of()).stream()
                        .map(each -> new ProducerState()
                                .producerId(each.id())
                                .producerEpoch(each.epoch())
                                .lastSequence(each.lastSequence())
                                .lastTimestamp(each.lastTimestamp())
                                .coordinatorEpoch(each.coordinatorEpoch())
                                .currentTxnStartOffset(each.transactionStartOffset()))
                        .toList());
    }
}
