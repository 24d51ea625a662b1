package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.require;
import static io.millrace.core.call.RefusedException.valueOrThrow;

import com.google.protobuf.Message;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.security.Permissions;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.v1.Decision;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.DescribeTransactionResponse;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.EndTransactionResponse;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.InitTransactionsResponse;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.ListTransactionsResponse;
import io.millrace.v1.TransactionState;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Checks a client's calls on transactions, and runs them at the transactional id's coordinator. */
public final class RoutedTransactions {
    private static final int DEFAULT_TRANSACTION_TIMEOUT_MS = 60_000;

    private static final PeerRpc<InitTransactionsRequest, InitTransactionsResponse> INIT =
            new PeerRpc<>(InitTransactionsRequest.getDefaultInstance(), InitTransactionsResponse.getDefaultInstance());
    private static final PeerRpc<EndTransactionRequest, EndTransactionResponse> END =
            new PeerRpc<>(EndTransactionRequest.getDefaultInstance(), EndTransactionResponse.getDefaultInstance());
    private static final PeerRpc<ListTransactionsRequest, ListTransactionsResponse> LIST =
            new PeerRpc<>(ListTransactionsRequest.getDefaultInstance(), ListTransactionsResponse.getDefaultInstance());
    private static final PeerRpc<DescribeTransactionRequest, DescribeTransactionResponse> DESCRIBE_ID = new PeerRpc<>(
            DescribeTransactionRequest.getDefaultInstance(), DescribeTransactionResponse.getDefaultInstance());

    private final MetadataCache metadata;
    private final TransactionCoordinator transactions;
    private final RequestRouter router;

    public RoutedTransactions(MetadataCache metadata, TransactionCoordinator transactions, RequestRouter router) {
        this.metadata = metadata;
        this.transactions = transactions;
        this.router = router;
        router.register(INIT, this::initHere);
        router.register(END, this::endHere);
        router.register(LIST, this::listHere);
        router.register(DESCRIBE_ID, this::describeHere);
    }

    public CompletableFuture<InitTransactionsResponse> init(CallContext call, InitTransactionsRequest request) {
        return atCoordinator(call, Permissions::toUseTransaction, INIT, request, request.getTransactionalId());
    }

    public CompletableFuture<EndTransactionResponse> end(CallContext call, EndTransactionRequest request) {
        RequestFields.producer(request.getProducer());
        require(
                request.getDecision() == Decision.DECISION_COMMIT || request.getDecision() == Decision.DECISION_ABORT,
                "Set decision to DECISION_COMMIT or DECISION_ABORT");
        return atCoordinator(
                call,
                Permissions::toUseTransaction,
                END,
                request,
                request.getProducer().getTransactionalId());
    }

    public CompletableFuture<ListTransactionsResponse> list(CallContext call, ListTransactionsRequest request) {
        require(!request.getStatesList().contains(TransactionState.UNRECOGNIZED), "Unknown state");
        require(request.getRunningForMs() >= 0, "running_for_ms cannot be negative");
        return router.callAllLeaders(call, LIST, request, InternalTopic.TRANSACTIONS)
                .thenApply(parts -> merge(valueOrThrow(parts), call.permissions()));
    }

    public CompletableFuture<DescribeTransactionResponse> describe(
            CallContext call, DescribeTransactionRequest request) {
        return atCoordinator(
                        call, Permissions::toDescribeTransaction, DESCRIBE_ID, request, request.getTransactionalId())
                .thenApply(response -> response.toBuilder()
                        .setTransaction(Redactions.transaction(response.getTransaction(), call.permissions()))
                        .build());
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            CallContext call,
            BiFunction<Permissions, String, Outcome<Done>> rule,
            PeerRpc<Q, R> rpc,
            Q request,
            String id) {
        RequestFields.transactionalId(id);
        RefusedException.demand(rule.apply(call.permissions(), id));
        return router.call(call, rpc, request, () -> transactions.findCoordinator(id), call.deadline())
                .thenApply(RefusedException::valueOrThrow);
    }

    private CompletableFuture<Outcome<InitTransactionsResponse>> initHere(InitTransactionsRequest request) {
        String id = request.getTransactionalId();
        int timeoutMs = request.getTimeoutMs() == 0 ? DEFAULT_TRANSACTION_TIMEOUT_MS : request.getTimeoutMs();
        return transactions
                .init(id, timeoutMs, ProducerIdentity.NONE)
                .thenApply(outcome -> outcome.map(producer -> InitTransactionsResponse.newBuilder()
                        .setProducer(TransactionMessages.encode(id, producer))
                        .build()));
    }

    private CompletableFuture<Outcome<EndTransactionResponse>> endHere(EndTransactionRequest request) {
        String id = request.getProducer().getTransactionalId();
        boolean commit = request.getDecision() == Decision.DECISION_COMMIT;
        return transactions
                .end(id, TransactionMessages.decode(request.getProducer()), commit, /* bumpsEpoch= */ true)
                .thenApply(outcome -> outcome.map(next -> EndTransactionResponse.newBuilder()
                        .setProducer(TransactionMessages.encode(id, next))
                        .build()));
    }

    private CompletableFuture<Outcome<ListTransactionsResponse>> listHere(ListTransactionsRequest request) {
        return transactions
                .list(TransactionMessages.filter(request))
                .thenApply(outcome -> outcome.map(found -> {
                    var response = ListTransactionsResponse.newBuilder();
                    found.forEach(each -> response.addTransactions(TransactionMessages.description(each, metadata)));
                    return response.build();
                }));
    }

    private CompletableFuture<Outcome<DescribeTransactionResponse>> describeHere(DescribeTransactionRequest request) {
        return transactions
                .describe(request.getTransactionalId())
                .thenApply(outcome -> outcome.map(found -> DescribeTransactionResponse.newBuilder()
                        .setTransaction(TransactionMessages.description(found, metadata))
                        .build()));
    }

    private static ListTransactionsResponse merge(List<ListTransactionsResponse> parts, Permissions permissions) {
        return ListTransactionsResponse.newBuilder()
                .addAllTransactions(parts.stream()
                        .flatMap(part -> part.getTransactionsList().stream())
                        .filter(each ->
                                permissions.seesTransaction(each.getProducer().getTransactionalId()))
                        .map(each -> Redactions.transaction(each, permissions))
                        .sorted(Comparator.comparing(each -> each.getProducer().getTransactionalId()))
                        .toList())
                .build();
    }
}
