package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.WRITE;

import io.millrace.core.transactions.Producer;
import io.millrace.core.transactions.Transactions;
import io.millrace.kafka.messages.EndTxnRequest;
import io.millrace.kafka.messages.EndTxnResponse;
import java.util.concurrent.CompletableFuture;

final class EndTxnHandler implements Handler<EndTxnRequest> {
    private static final int FIRST_VERSION_THAT_BUMPS_EPOCH = 5;

    private final Transactions transactions;

    EndTxnHandler(Transactions transactions) {
        this.transactions = transactions;
    }

    @Override
    public CompletableFuture<Reply> handle(EndTxnRequest request, Call call) {
        return call.rights()
                .onTransaction(WRITE, request.transactionalId())
                .then(() -> transactions.end(
                        request.transactionalId(),
                        new Producer(request.producerId(), request.producerEpoch()),
                        request.committed(),
                        call.version() >= FIRST_VERSION_THAT_BUMPS_EPOCH))
                .thenApply(outcome -> {
                    Producer next = outcome.isOk() ? outcome.value() : Producer.NONE;
                    return Reply.of(new EndTxnResponse()
                            .errorCode(Errors.code(outcome.error(), call))
                            .producerId(next.id())
                            .producerEpoch(next.epoch()));
                });
    }
}
