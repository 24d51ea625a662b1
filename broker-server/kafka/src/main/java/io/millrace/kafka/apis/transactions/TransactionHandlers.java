package io.millrace.kafka.apis.transactions;

import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AddOffsetsToTxnRequest;
import io.millrace.kafka.messages.AddOffsetsToTxnResponse;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.EndTxnRequest;
import io.millrace.kafka.messages.EndTxnResponse;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.InitProducerIdResponse;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

/** The requests with which a producer gets its id, adds a group's offsets to a transaction, and ends the transaction. */
public final class TransactionHandlers {
    /** From this version of EndTxn on, each transaction has a producer epoch of its own (KIP-890). */
    private static final int FIRST_END_THAT_BUMPS_EPOCH = 5;

    private final AuthorizedTransactions transactions;

    public TransactionHandlers(AuthorizedTransactions transactions) {
        this.transactions = transactions;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.INIT_PRODUCER_ID, InitProducerIdRequest::read, this::initProducer);
        table.serve(ApiKey.ADD_OFFSETS_TO_TXN, AddOffsetsToTxnRequest::read, this::addOffsets);
        table.serve(ApiKey.END_TXN, EndTxnRequest::read, this::end);
    }

    private CompletableFuture<KafkaResponse> initProducer(InitProducerIdRequest request, RequestContext context) {
        var current = new ProducerIdentity(request.producerId(), request.producerEpoch());
        return transactions
                .initProducer(context.permissions(), request.transactionalId(), request.transactionTimeoutMs(), current)
                .thenApply(outcome -> {
                    ProducerIdentity producer = outcome.orElse(ProducerIdentity.NONE);
                    return KafkaResponse.of(new InitProducerIdResponse()
                            .errorCode(KafkaErrors.code(outcome.error(), context))
                            .producerId(producer.id())
                            .producerEpoch(producer.epoch()));
                });
    }

    private CompletableFuture<KafkaResponse> addOffsets(AddOffsetsToTxnRequest request, RequestContext context) {
        var writer = new TransactionalWriter(
                request.transactionalId(), new ProducerIdentity(request.producerId(), request.producerEpoch()), true);
        return transactions
                .addOffsets(context.permissions(), writer, request.groupId())
                .thenApply(outcome -> KafkaResponse.of(
                        new AddOffsetsToTxnResponse().errorCode(KafkaErrors.code(outcome.error(), context))));
    }

    private CompletableFuture<KafkaResponse> end(EndTxnRequest request, RequestContext context) {
        var producer = new ProducerIdentity(request.producerId(), request.producerEpoch());
        boolean bumpsEpoch = context.version() >= FIRST_END_THAT_BUMPS_EPOCH;
        return transactions
                .end(context.permissions(), request.transactionalId(), producer, request.committed(), bumpsEpoch)
                .thenApply(outcome -> {
                    ProducerIdentity next = outcome.orElse(ProducerIdentity.NONE);
                    return KafkaResponse.of(new EndTxnResponse()
                            .errorCode(KafkaErrors.code(outcome.error(), context))
                            .producerId(next.id())
                            .producerEpoch(next.epoch()));
                });
    }
}
