package io.millrace.kafka.apis.transactions;

import static io.millrace.metadata.access.AclOperation.WRITE;

import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.kafka.messages.EndTxnRequest;
import io.millrace.kafka.messages.EndTxnResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

public final class EndTxnHandler implements ApiHandler<EndTxnRequest> {
    private static final int FIRST_VERSION_THAT_BUMPS_EPOCH = 5;

    private final TransactionCoordinator transactions;

    public EndTxnHandler(TransactionCoordinator transactions) {
        this.transactions = transactions;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(EndTxnRequest request, RequestContext context) {
        return context.permissions()
                .onTransaction(WRITE, request.transactionalId())
                .then(() -> transactions.end(
                        request.transactionalId(),
                        new ProducerIdentity(request.producerId(), request.producerEpoch()),
                        request.committed(),
                        context.version() >= FIRST_VERSION_THAT_BUMPS_EPOCH))
                .thenApply(outcome -> {
                    ProducerIdentity next = outcome.isOk() ? outcome.value() : ProducerIdentity.NONE;
                    return KafkaResponse.of(new EndTxnResponse()
                            .errorCode(KafkaErrors.code(outcome.error(), context))
                            .producerId(next.id())
                            .producerEpoch(next.epoch()));
                });
    }
}
