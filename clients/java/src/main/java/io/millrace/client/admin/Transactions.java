package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AbortInPartitionRequest;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeProducersResponse;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.DescribeTransactionResponse;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.ListTransactionsResponse;
import io.millrace.v1.ProducerDescription;
import io.millrace.v1.TransactionDescription;
import io.millrace.v1.TransactionServiceGrpc;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Describes transactions, and aborts those that block consumers. */
public final class Transactions {
    private final ClusterClient link;

    Transactions(ClusterClient link) {
        this.link = link;
    }

    /** Every transactional id with its current or last transaction, sorted. */
    public CompletableFuture<List<TransactionDescription>> list() {
        return list(ListTransactionsRequest.getDefaultInstance());
    }

    /** The transactions that match every filter that is set. */
    public CompletableFuture<List<TransactionDescription>> list(ListTransactionsRequest filters) {
        return offLoop(link.call(TransactionServiceGrpc.getListTransactionsMethod(), filters)
                .thenApply(ListTransactionsResponse::getTransactionsList));
    }

    /** Fails with TRANSACTIONAL_ID_NOT_FOUND if the id is not in use. */
    public CompletableFuture<TransactionDescription> describe(String transactionalId) {
        var request = DescribeTransactionRequest.newBuilder()
                .setTransactionalId(transactionalId)
                .build();
        return offLoop(link.call(TransactionServiceGrpc.getDescribeTransactionMethod(), request)
                .thenApply(DescribeTransactionResponse::getTransaction));
    }

    /** The producer state of the partition's leader, sorted by producer id. */
    public CompletableFuture<List<ProducerDescription>> producers(TopicPartition partition) {
        return producers(about(partition));
    }

    /** The same for one broker's replica. */
    public CompletableFuture<List<ProducerDescription>> producers(TopicPartition partition, int brokerId) {
        return producers(about(partition).setBrokerId(brokerId));
    }

    /**
     * Aborts the id's open transaction, if it has one, and fences its producer. Fails with TRANSACTIONAL_ID_NOT_FOUND if
     * the id is not in use.
     */
    public CompletableFuture<Void> terminate(String transactionalId) {
        return offLoop(describe(transactionalId)
                .thenCompose(found -> link.call(
                        TransactionServiceGrpc.getInitTransactionsMethod(),
                        InitTransactionsRequest.newBuilder()
                                .setTransactionalId(transactionalId)
                                .setTimeoutMs(found.getTimeoutMs())
                                .build()))
                .thenAccept(reply -> {}));
    }

    /**
     * A last resort for a hanging transaction: aborts it in this partition alone, without its coordinator. That breaks
     * atomicity if the transaction then commits elsewhere, so prefer {@link #terminate}. Fails with INVALID_TXN_STATE
     * unless an open transaction starts at that offset.
     */
    public CompletableFuture<Void> abortInPartition(TopicPartition partition, long startOffset) {
        var request = AbortInPartitionRequest.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setStartOffset(startOffset)
                .build();
        return offLoop(link.call(TransactionServiceGrpc.getAbortInPartitionMethod(), request)
                .thenAccept(reply -> {}));
    }

    private static DescribeProducersRequest.Builder about(TopicPartition partition) {
        return DescribeProducersRequest.newBuilder().setTopic(partition.topic()).setPartition(partition.partition());
    }

    private CompletableFuture<List<ProducerDescription>> producers(DescribeProducersRequest.Builder request) {
        return offLoop(link.call(TransactionServiceGrpc.getDescribeProducersMethod(), request.build())
                .thenApply(DescribeProducersResponse::getProducersList));
    }
}
