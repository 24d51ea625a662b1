package io.millrace.kafka.apis.transactions;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Futures;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.transactions.TransactionFilter;
import io.millrace.core.transactions.TransactionMetadata;
import io.millrace.core.transactions.TransactionState;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeTransactionsRequest;
import io.millrace.kafka.messages.DescribeTransactionsResponse;
import io.millrace.kafka.messages.ListTransactionsRequest;
import io.millrace.kafka.messages.ListTransactionsResponse;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Lists and describes transactions. */
public final class TransactionAdminHandlers {
    /** Kafka's tools may filter by these states, which no transaction here is ever in. */
    private static final Set<String> UNUSED_STATES = Set.of("Dead", "PrepareEpochFence");

    private final AuthorizedTransactions transactions;
    private final MetadataCache metadata;

    public TransactionAdminHandlers(AuthorizedTransactions transactions, MetadataCache metadata) {
        this.transactions = transactions;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.LIST_TRANSACTIONS, ListTransactionsRequest::read, this::list);
        table.serve(ApiKey.DESCRIBE_TRANSACTIONS, DescribeTransactionsRequest::read, this::describe);
    }

    private CompletableFuture<KafkaResponse> list(ListTransactionsRequest request, RequestContext context) {
        Set<TransactionState> states = Arrays.stream(TransactionState.values())
                .filter(state -> request.stateFilters().isEmpty()
                        || request.stateFilters().contains(state.label()))
                .collect(Collectors.toSet());
        List<String> unknownStates = request.stateFilters().stream()
                .filter(label -> !UNUSED_STATES.contains(label)
                        && states.stream().noneMatch(state -> state.label().equals(label)))
                .toList();
        var filter = new TransactionFilter(
                states,
                Set.copyOf(request.producerIdFilters()),
                request.durationFilter(),
                requireNonNullElse(request.transactionalIdPattern(), ""));
        return transactions
                .list(context.permissions(), filter)
                .thenApply(outcome -> KafkaResponse.of(new ListTransactionsResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .unknownStateFilters(unknownStates)
                        .transactionStates(outcome.orElse(List.of()).stream()
                                .map(each -> new ListTransactionsResponse.TransactionState()
                                        .transactionalId(each.id())
                                        .producerId(each.producerId())
                                        .transactionState(each.state().label()))
                                .toList())));
    }

    private CompletableFuture<KafkaResponse> describe(DescribeTransactionsRequest request, RequestContext context) {
        return Futures.map(
                        request.transactionalIds().stream().distinct().toList(),
                        id -> transactions
                                .describe(context.permissions(), id)
                                .thenApply(outcome -> (outcome.isOk()
                                                ? stateOf(outcome.value())
                                                : new DescribeTransactionsResponse.TransactionState())
                                        .transactionalId(id)
                                        .errorCode(KafkaErrors.code(outcome.error(), context))))
                .thenApply(states -> KafkaResponse.of(new DescribeTransactionsResponse().transactionStates(states)));
    }

    private DescribeTransactionsResponse.TransactionState stateOf(TransactionMetadata transaction) {
        return new DescribeTransactionsResponse.TransactionState()
                .transactionState(transaction.state().label())
                .transactionTimeoutMs(transaction.timeoutMs())
                .transactionStartTimeMs(transaction.startMs())
                .producerId(transaction.producer().id())
                .producerEpoch(transaction.producer().epoch())
                .topics(ByTopic.known(
                        transaction.partitions(),
                        metadata.image(),
                        (topic, indexes) -> new DescribeTransactionsResponse.TopicData()
                                .topic(topic.name())
                                .partitions(indexes)));
    }
}
