package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.WRITE;

import com.google.protobuf.Message;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.security.Permissions;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.metadata.access.AclOperation;
import io.millrace.v1.AbortInPartitionRequest;
import io.millrace.v1.AbortInPartitionResponse;
import io.millrace.v1.Decision;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeProducersResponse;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.DescribeTransactionResponse;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.EndTransactionResponse;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.InitTransactionsResponse;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.ListTransactionsResponse;
import io.millrace.v1.TransactionServiceGrpc;
import io.millrace.v1.TransactionState;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.TransactionService. Each call is checked here, and run at the transactional id's coordinator. */
final class TransactionService extends TransactionServiceGrpc.TransactionServiceImplBase {
    private static final int DEFAULT_TRANSACTION_TIMEOUT_MS = 60_000;

    private final BrokerServer core;
    private final GrpcCalls calls;
    private final RequestRouter router;
    private final RoutedPartitions partitions;
    private final PeerRpc<InitTransactionsRequest, InitTransactionsResponse> init;
    private final PeerRpc<EndTransactionRequest, EndTransactionResponse> end;
    private final PeerRpc<ListTransactionsRequest, ListTransactionsResponse> list;
    private final PeerRpc<DescribeTransactionRequest, DescribeTransactionResponse> describe;

    TransactionService(BrokerServer core, GrpcCalls calls, RequestRouter router, RoutedPartitions partitions) {
        this.core = core;
        this.calls = calls;
        this.router = router;
        this.partitions = partitions;
        init = router.define(
                InitTransactionsRequest.getDefaultInstance(), InitTransactionsResponse.parser(), this::initHere);
        end = router.define(EndTransactionRequest.getDefaultInstance(), EndTransactionResponse.parser(), this::endHere);
        list = router.define(
                ListTransactionsRequest.getDefaultInstance(), ListTransactionsResponse.parser(), this::listHere);
        describe = router.define(
                DescribeTransactionRequest.getDefaultInstance(),
                DescribeTransactionResponse.parser(),
                this::describeHere);
    }

    @Override
    public void initTransactions(InitTransactionsRequest request, StreamObserver<InitTransactionsResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, WRITE, init, request, request.getTransactionalId()));
    }

    @Override
    public void endTransaction(EndTransactionRequest request, StreamObserver<EndTransactionResponse> replies) {
        calls.answer(replies, call -> {
            RequestFields.producer(request.getProducer());
            require(
                    request.getDecision() == Decision.DECISION_COMMIT
                            || request.getDecision() == Decision.DECISION_ABORT,
                    "Set decision to DECISION_COMMIT or DECISION_ABORT");
            return atCoordinator(
                    call, WRITE, end, request, request.getProducer().getTransactionalId());
        });
    }

    @Override
    public void listTransactions(ListTransactionsRequest request, StreamObserver<ListTransactionsResponse> replies) {
        calls.answer(replies, call -> {
            require(!request.getStatesList().contains(TransactionState.UNRECOGNIZED), "Unknown state");
            require(request.getRunningForMs() >= 0, "running_for_ms cannot be negative");
            return router.callAllLeaders(call, list, request, InternalTopic.TRANSACTIONS)
                    .thenApply(parts -> merge(valueOrThrow(parts), call.permissions()));
        });
    }

    @Override
    public void describeTransaction(
            DescribeTransactionRequest request, StreamObserver<DescribeTransactionResponse> replies) {
        calls.answer(
                replies,
                call -> atCoordinator(call, DESCRIBE, describe, request, request.getTransactionalId())
                        .thenApply(reply -> reply.toBuilder()
                                .setTransaction(Redactions.transaction(reply.getTransaction(), call.permissions()))
                                .build()));
    }

    @Override
    public void describeProducers(DescribeProducersRequest request, StreamObserver<DescribeProducersResponse> replies) {
        calls.answer(replies, call -> partitions.describeProducers(call, request));
    }

    @Override
    public void abortInPartition(AbortInPartitionRequest request, StreamObserver<AbortInPartitionResponse> replies) {
        calls.answer(replies, call -> {
            require(request.hasStartOffset(), "Set start_offset");
            return partitions.abort(call, request);
        });
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            CallContext call, AclOperation operation, PeerRpc<Q, R> rpc, Q request, String id) {
        RequestFields.transactionalId(id);
        Statuses.demand(call.permissions().onTransaction(operation, id));
        return router.run(call, rpc, request, () -> core.transactions().findCoordinator(id))
                .thenApply(Statuses::valueOrThrow);
    }

    private CompletableFuture<Outcome<InitTransactionsResponse>> initHere(InitTransactionsRequest request) {
        String id = request.getTransactionalId();
        int timeoutMs = request.getTimeoutMs() == 0 ? DEFAULT_TRANSACTION_TIMEOUT_MS : request.getTimeoutMs();
        return core.transactions()
                .init(id, timeoutMs, ProducerIdentity.NONE)
                .thenApply(outcome -> outcome.map(producer -> InitTransactionsResponse.newBuilder()
                        .setProducer(TransactionMessages.encode(id, producer))
                        .build()));
    }

    private CompletableFuture<Outcome<EndTransactionResponse>> endHere(EndTransactionRequest request) {
        String id = request.getProducer().getTransactionalId();
        boolean commit = request.getDecision() == Decision.DECISION_COMMIT;
        return core.transactions()
                .end(id, TransactionMessages.decode(request.getProducer()), commit, /* bumpsEpoch= */ true)
                .thenApply(outcome -> outcome.map(next -> EndTransactionResponse.newBuilder()
                        .setProducer(TransactionMessages.encode(id, next))
                        .build()));
    }

    private CompletableFuture<Outcome<ListTransactionsResponse>> listHere(ListTransactionsRequest request) {
        return core.transactions()
                .list(TransactionMessages.filter(request))
                .thenApply(outcome -> outcome.map(found -> {
                    var reply = ListTransactionsResponse.newBuilder();
                    found.forEach(each -> reply.addTransactions(TransactionMessages.description(each, core)));
                    return reply.build();
                }));
    }

    private CompletableFuture<Outcome<DescribeTransactionResponse>> describeHere(DescribeTransactionRequest request) {
        return core.transactions()
                .describe(request.getTransactionalId())
                .thenApply(outcome -> outcome.map(found -> DescribeTransactionResponse.newBuilder()
                        .setTransaction(TransactionMessages.description(found, core))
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
