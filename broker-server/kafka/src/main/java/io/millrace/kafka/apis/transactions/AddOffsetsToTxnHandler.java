package io.millrace.kafka.apis.transactions;

import io.millrace.core.BrokerServer;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.messages.AddOffsetsToTxnRequest;
import io.millrace.kafka.messages.AddOffsetsToTxnResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

public final class AddOffsetsToTxnHandler implements ApiHandler<AddOffsetsToTxnRequest> {
    private final BrokerServer core;

    public AddOffsetsToTxnHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(AddOffsetsToTxnRequest request, RequestContext context) {
        var writer = new TransactionalWriter(
                request.transactionalId(), new ProducerIdentity(request.producerId(), request.producerEpoch()), true);
        return context.permissions()
                .toCommitInTransaction(request.transactionalId(), request.groupId())
                .then(() -> core.groups().partitionOf(request.groupId()))
                .thenCompose(partition ->
                        partition.then(() -> core.transactions().addPartitions(writer, Set.of(partition.value()))))
                .thenApply(outcome -> KafkaResponse.of(
                        new AddOffsetsToTxnResponse().errorCode(KafkaErrors.code(outcome.error(), context))));
    }
}
