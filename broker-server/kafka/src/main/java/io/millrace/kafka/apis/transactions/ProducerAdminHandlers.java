package io.millrace.kafka.apis.transactions;

import static io.millrace.metadata.access.AclOperation.READ;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionParticipant;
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
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.producer.ActiveProducer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** What an operator asks of a partition's leader to find and end a transaction that holds its readers back. */
public final class ProducerAdminHandlers {
    private final BrokerServer core;

    public ProducerAdminHandlers(BrokerServer core) {
        this.core = core;
    }

    public CompletableFuture<KafkaResponse> describe(DescribeProducersRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.topics(),
                        topic -> HandlerFutures.map(
                                        topic.partitionIndexes().stream()
                                                .distinct()
                                                .toList(),
                                        index -> on(
                                                        TopicRef.named(topic.name())
                                                                .describe(core.image(), READ, context),
                                                        index,
                                                        participant()::producers)
                                                .thenApply(outcome -> producers(outcome, context)
                                                        .partitionIndex(index)))
                                .thenApply(partitions ->
                                        new TopicResponse().name(topic.name()).partitions(partitions)))
                .thenApply(topics -> KafkaResponse.of(new DescribeProducersResponse().topics(topics)));
    }

    public CompletableFuture<KafkaResponse> writeMarkers(WriteTxnMarkersRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.markers(),
                        marker -> HandlerFutures.map(marker.topics(), topic -> write(marker, topic, context))
                                .thenApply(topics -> new WritableTxnMarkerResult()
                                        .producerId(marker.producerId())
                                        .topics(topics)))
                .thenApply(markers -> KafkaResponse.of(new WriteTxnMarkersResponse().markers(markers)));
    }

    private CompletableFuture<WritableTxnMarkerTopicResult> write(
            WritableTxnMarker marker, WritableTxnMarkerTopic topic, RequestContext context) {
        Outcome<Topic> found = context.permissions()
                .toAbortInPartition()
                .and(TopicNames.check(topic.name()))
                .and(TopicRef.named(topic.name()).find(core.image()));
        return HandlerFutures.map(
                        topic.partitionIndexes(),
                        index -> on(found, index, id -> abort(marker, id))
                                .thenApply(outcome -> new WritableTxnMarkerPartitionResult()
                                        .partitionIndex(index)
                                        .errorCode(KafkaErrors.code(outcome.error(), context))))
                .thenApply(partitions ->
                        new WritableTxnMarkerTopicResult().name(topic.name()).partitions(partitions));
    }

    private CompletableFuture<Outcome<Done>> abort(WritableTxnMarker marker, PartitionId partition) {
        return marker.transactionResult()
                ? KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "Only its coordinator can commit a transaction.")
                : participant()
                        .abort(
                                partition,
                                new ProducerIdentity(marker.producerId(), marker.producerEpoch()),
                                marker.coordinatorEpoch());
    }

    private static <T> CompletableFuture<Outcome<T>> on(
            Outcome<Topic> topic, int index, Function<PartitionId, CompletableFuture<Outcome<T>>> action) {
        return topic.then(() -> action.apply(new PartitionId(topic.value().id(), index)));
    }

    private TransactionParticipant participant() {
        return core.transactions().participant();
    }

    private static PartitionResponse producers(Outcome<List<ActiveProducer>> outcome, RequestContext context) {
        return new PartitionResponse()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .errorMessage(KafkaErrors.message(outcome))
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
