package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.BrokerCore;
import io.millrace.core.security.Rights;
import io.millrace.core.transactions.Transaction;
import io.millrace.core.transactions.TransactionFilter;
import io.millrace.core.transactions.TransactionState;
import io.millrace.kafka.messages.DescribeTransactionsRequest;
import io.millrace.kafka.messages.DescribeTransactionsResponse;
import io.millrace.kafka.messages.ListTransactionsRequest;
import io.millrace.kafka.messages.ListTransactionsResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Lists and describes transactions. */
final class TransactionAdminHandlers {
    /** Kafka's tools may filter by these, which no transaction here is ever in. */
    private static final Set<String> UNUSED_STATES = Set.of("Dead", "PrepareEpochFence");

    private final BrokerCore core;

    TransactionAdminHandlers(BrokerCore core) {
        this.core = core;
    }

    CompletableFuture<Reply> list(ListTransactionsRequest request, Call call) {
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
                .thenApply(outcome -> Reply.of(new ListTransactionsResponse()
                        .errorCode(Errors.code(outcome.error(), call))
                        .unknownStateFilters(unknownStates)
                        .transactionStates(outcome.orElse(List.of()).stream()
                                .filter(each -> call.rights().seesTransaction(each.id()))
                                .map(each -> new ListTransactionsResponse.TransactionState()
                                        .transactionalId(each.id())
                                        .producerId(each.producer().id())
                                        .transactionState(each.state().label()))
                                .toList())));
    }

    CompletableFuture<Reply> describe(DescribeTransactionsRequest request, Call call) {
        return Futures.map(
                        request.transactionalIds().stream().distinct().toList(),
                        id -> call.rights()
                                .onTransaction(DESCRIBE, id)
                                .then(() -> core.transactions().describe(id))
                                .thenApply(outcome -> (outcome.isOk()
                                                ? describe(outcome.value(), call.rights())
                                                : new DescribeTransactionsResponse.TransactionState())
                                        .transactionalId(id)
                                        .errorCode(Errors.code(outcome.error(), call))))
                .thenApply(states -> Reply.of(new DescribeTransactionsResponse().transactionStates(states)));
    }

    private DescribeTransactionsResponse.TransactionState describe(Transaction transaction, Rights rights) {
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
                        .filter(each -> rights.seesTopic(each.topic()))
                        .toList());
    }
}
