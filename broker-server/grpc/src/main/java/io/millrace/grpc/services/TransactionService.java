package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.core.routing.v1.RoutedPartitions;
import io.millrace.core.routing.v1.RoutedTransactions;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.v1.AbortInPartitionRequest;
import io.millrace.v1.AbortInPartitionResponse;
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

/** millrace.v1.TransactionService. */
public final class TransactionService extends TransactionServiceGrpc.TransactionServiceImplBase {
    private final GrpcCalls calls;
    private final RoutedTransactions transactions;
    private final RoutedPartitions partitions;

    public TransactionService(GrpcCalls calls, RoutedTransactions transactions, RoutedPartitions partitions) {
        this.calls = calls;
        this.transactions = transactions;
        this.partitions = partitions;
    }

    @Override
    public void initTransactions(InitTransactionsRequest request, StreamObserver<InitTransactionsResponse> responses) {
        calls.answer(responses, call -> transactions.init(call, request));
    }

    @Override
    public void endTransaction(EndTransactionRequest request, StreamObserver<EndTransactionResponse> responses) {
        calls.answer(responses, call -> transactions.end(call, request));
    }

    @Override
    public void listTransactions(ListTransactionsRequest request, StreamObserver<ListTransactionsResponse> responses) {
        calls.answer(responses, call -> transactions.list(call, request));
    }

    @Override
    public void describeTransaction(
            DescribeTransactionRequest request, StreamObserver<DescribeTransactionResponse> responses) {
        calls.answer(responses, call -> transactions.describe(call, request));
    }

    @Override
    public void describeProducers(
            DescribeProducersRequest request, StreamObserver<DescribeProducersResponse> responses) {
        calls.answer(responses, call -> partitions.describeProducers(call, request));
    }

    @Override
    public void abortInPartition(AbortInPartitionRequest request, StreamObserver<AbortInPartitionResponse> responses) {
        calls.answer(responses, call -> partitions.abort(call, request));
    }
}
