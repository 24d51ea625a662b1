package io.millrace.kafka.apis.transactions;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.BrokerServer;
import io.millrace.core.security.Permissions;
import io.millrace.core.transactions.TransactionFilter;
import io.millrace.core.transactions.TransactionMetadata;
import io.millrace.core.transactions.TransactionState;
import io.millrace.kafka.messages.DescribeTransactionsRequest;
import io.millrace.kafka.messages.DescribeTransactionsResponse;
import io.millrace.kafka.messages.ListTransactionsRequest;
import io.millrace.kafka.messages.ListTransactionsResponse;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.HandlerFutures;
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
    /** Kafka's tools may filter by these, which no transaction here is ever in. */
    private static final Set<String> UNUSED_STATES = Set.of("Dead", "PrepareEpochFence");

    private final BrokerServer core;

    public TransactionAdminHandlers(BrokerServer core) {
        this.core = core;
    }

    public CompletableFuture<KafkaResponse> list(ListTransactionsRequest request, RequestContext context) {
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
        return core.transactions()
                .list(filter)
                .thenApply(outcome -> KafkaResponse.of(new ListTransactionsResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .unknownStateFilters(unknownStates)
                        .transactionStates(outcome.orElse(List.of()).stream()
                                .filter(each -> context.permissions().seesTransaction(each.id()))
                                .map(each -> new ListTransactionsResponse.TransactionState()
                                        .transactionalId(each.id())
                                        .producerId(each.producer().id())
                                        .transactionState(each.state().label()))
                                .toList())));
    }

    public CompletableFuture<KafkaResponse> describe(DescribeTransactionsRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.transactionalIds().stream().distinct().toList(),
                        id -> context.permissions()
                                .onTransaction(DESCRIBE, id)
                                .then(() -> core.transactions().describe(id))
                                .thenApply(outcome -> (outcome.isOk()
                                                ? describe(outcome.value(), context.permissions())
                                                : new DescribeTransactionsResponse.TransactionState())
                                        .transactionalId(id)
                                        .errorCode(KafkaErrors.code(outcome.error(), context))))
                .thenApply(states -> KafkaResponse.of(new DescribeTransactionsResponse().transactionStates(states)));
    }

    private DescribeTransactionsResponse.TransactionState describe(
            TransactionMetadata transaction, Permissions permissions) {
        return new DescribeTransactionsResponse.TransactionState()
                .transactionState(transaction.state().label())
                .transactionTimeoutMs(transaction.timeoutMs())
                .transactionStartTimeMs(transaction.startMs())
                .producerId(transaction.producer().id())
                .producerEpoch(transaction.producer().epoch())
                .topics(ByTopic.known(
                                transaction.partitions(),
                                core.image(),
                                (topic, indexes) -> new DescribeTransactionsResponse.TopicData()
                                        .topic(topic.name())
                                        .partitions(indexes))
                        .stream()
                        .filter(each -> permissions.seesTopic(each.topic()))
                        .toList());
    }
}
