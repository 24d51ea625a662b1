package io.millrace.kafka.apis.transactions;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.authorized.AuthorizedTransactions.Addition;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest.AddPartitionsToTxnTopic;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnPartitionResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnResult;
import io.millrace.kafka.messages.AddPartitionsToTxnResponse.AddPartitionsToTxnTopicResult;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * AddPartitionsToTxn. Clients send versions up to 3. The batched later versions are between brokers in Kafka (KIP-890).
 */
public final class AddPartitionsToTxnHandler implements ApiHandler<AddPartitionsToTxnRequest> {
    private static final int FIRST_VERSION_WITH_MANY_TRANSACTIONS = 4;

    private final AuthorizedTransactions transactions;

    public AddPartitionsToTxnHandler(AuthorizedTransactions transactions) {
        this.transactions = transactions;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.ADD_PARTITIONS_TO_TXN, AddPartitionsToTxnRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(AddPartitionsToTxnRequest request, RequestContext context) {
        if (context.version() < FIRST_VERSION_WITH_MANY_TRANSACTIONS) {
            var producer = new ProducerIdentity(request.v3AndBelowProducerId(), request.v3AndBelowProducerEpoch());
            var writer = new TransactionalWriter(request.v3AndBelowTransactionalId(), producer, true);
            return transactions
                    .addPartitions(context.permissions(), addition(writer, request.v3AndBelowTopics()))
                    .thenApply(errors -> KafkaResponse.of(new AddPartitionsToTxnResponse()
                            .resultsByTopicV3AndBelow(results(request.v3AndBelowTopics(), errors, context))));
        }
        List<Addition> additions = request.transactions().stream()
                .map(each -> addition(
                        new TransactionalWriter(
                                each.transactionalId(),
                                new ProducerIdentity(each.producerId(), each.producerEpoch()),
                                !each.verifyOnly()),
                        each.topics()))
                .toList();
        return transactions
                .addPartitionsAsBroker(context.permissions(), additions)
                .thenApply(outcome -> {
                    var results = new ArrayList<AddPartitionsToTxnResult>();
                    for (Map<TopicPartition, ErrorCode> errors : outcome.orElse(List.of())) {
                        var wanted = request.transactions().get(results.size());
                        results.add(new AddPartitionsToTxnResult()
                                .transactionalId(wanted.transactionalId())
                                .topicResults(results(wanted.topics(), errors, context)));
                    }
                    return KafkaResponse.of(new AddPartitionsToTxnResponse()
                            .errorCode(outcome.error().kafkaCode())
                            .resultsByTransaction(results));
                });
    }

    private static Addition addition(TransactionalWriter writer, List<AddPartitionsToTxnTopic> topics) {
        return new Addition(
                writer,
                topics.stream()
                        .flatMap(topic ->
                                topic.partitions().stream().map(index -> new TopicPartition(topic.name(), index)))
                        .toList());
    }

    private static List<AddPartitionsToTxnTopicResult> results(
            List<AddPartitionsToTxnTopic> topics, Map<TopicPartition, ErrorCode> errors, RequestContext context) {
        return topics.stream()
                .map(topic -> new AddPartitionsToTxnTopicResult()
                        .name(topic.name())
                        .resultsByPartition(topic.partitions().stream()
                                .map(index -> result(
                                        index,
                                        requireNonNull(errors.get(new TopicPartition(topic.name(), index))),
                                        context))
                                .toList()))
                .toList();
    }

    private static AddPartitionsToTxnPartitionResult result(int index, ErrorCode error, RequestContext context) {
        return new AddPartitionsToTxnPartitionResult()
                .partitionIndex(index)
                .partitionErrorCode(KafkaErrors.code(error, context));
    }
}
