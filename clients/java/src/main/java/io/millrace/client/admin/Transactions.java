package io.millrace.client.admin;

import static io.millrace.client.internal.Futures.offLoop;

import io.millrace.client.internal.ClusterLink;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.DescribeTransactionResponse;
import io.millrace.v1.TransactionDescription;
import io.millrace.v1.TransactionServiceGrpc;
import java.util.concurrent.CompletableFuture;

/** Looks into transactions. */
public final class Transactions {
    private final ClusterLink link;

    Transactions(ClusterLink link) {
        this.link = link;
    }

    /** Fails with TRANSACTIONAL_ID_NOT_FOUND if the id is not in use. */
    public CompletableFuture<TransactionDescription> describe(String transactionalId) {
        var request = DescribeTransactionRequest.newBuilder()
                .setTransactionalId(transactionalId)
                .build();
        return offLoop(link.call(TransactionServiceGrpc.getDescribeTransactionMethod(), request)
                .thenApply(DescribeTransactionResponse::getTransaction));
    }
}
