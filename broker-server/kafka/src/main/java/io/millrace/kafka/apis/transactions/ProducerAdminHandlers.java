package io.millrace.kafka.apis.transactions;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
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
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.records.Marker;
import io.millrace.storage.producer.ActiveProducer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** DescribeProducers and WriteTxnMarkers, with which an operator finds and aborts a hanging transaction (KIP-664). */
public final class ProducerAdminHandlers {
    private final AuthorizedTransactions transactions;

    public ProducerAdminHandlers(AuthorizedTransactions transactions) {
        this.transactions = transactions;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_PRODUCERS, DescribeProducersRequest::read, this::describe);
        table.serve(ApiKey.WRITE_TXN_MARKERS, WriteTxnMarkersRequest::read, this::writeMarkers);
    }

    private CompletableFuture<KafkaResponse> describe(DescribeProducersRequest request, RequestContext context) {
        return Futures.map(
                        request.topics(),
                        topic -> describeTopic(
                                topic.name(),
                                topic.partitionIndexes().stream().distinct().toList(),
                                context))
                .thenApply(topics -> KafkaResponse.of(new DescribeProducersResponse().topics(topics)));
    }

    private CompletableFuture<TopicResponse> describeTopic(
            String topic, List<Integer> indexes, RequestContext context) {
        return transactions
                .describeProducers(context.permissions(), topic, indexes)
                .thenApply(outcomes -> new TopicResponse()
                        .name(topic)
                        .partitions(IntStream.range(0, indexes.size())
                                .mapToObj(
                                        i -> producers(outcomes.get(i), context).partitionIndex(indexes.get(i)))
                                .toList()));
    }

    private CompletableFuture<KafkaResponse> writeMarkers(WriteTxnMarkersRequest request, RequestContext context) {
        return Futures.map(
                        request.markers(),
                        marker -> Futures.map(marker.topics(), topic -> write(marker, topic, context))
                                .thenApply(topics -> new WritableTxnMarkerResult()
                                        .producerId(marker.producerId())
                                        .topics(topics)))
                .thenApply(markers -> KafkaResponse.of(new WriteTxnMarkersResponse().markers(markers)));
    }

    private CompletableFuture<WritableTxnMarkerTopicResult> write(
            WritableTxnMarker marker, WritableTxnMarkerTopic topic, RequestContext context) {
        List<Integer> indexes = topic.partitionIndexes();
        var wanted = new Marker(
                marker.producerId(), marker.producerEpoch(), marker.transactionResult(), marker.coordinatorEpoch());
        return transactions
                .writeMarkers(context.permissions(), topic.name(), indexes, wanted)
                .thenApply(outcomes -> new WritableTxnMarkerTopicResult()
                        .name(topic.name())
                        .partitions(IntStream.range(0, indexes.size())
                                .mapToObj(i -> new WritableTxnMarkerPartitionResult()
                                        .partitionIndex(indexes.get(i))
                                        .errorCode(
                                                KafkaErrors.code(outcomes.get(i).error(), context)))
                                .toList()));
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
