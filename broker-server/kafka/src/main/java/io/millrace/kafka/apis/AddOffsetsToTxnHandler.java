package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.transactions.Producer;
import io.millrace.core.transactions.Writer;
import io.millrace.kafka.messages.AddOffsetsToTxnRequest;
import io.millrace.kafka.messages.AddOffsetsToTxnResponse;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

final class AddOffsetsToTxnHandler implements Handler<AddOffsetsToTxnRequest> {
    private final BrokerCore core;

    AddOffsetsToTxnHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(AddOffsetsToTxnRequest request, Call call) {
        var writer = new Writer(
                request.transactionalId(), new Producer(request.producerId(), request.producerEpoch()), true);
        return call.rights()
                .toCommitInTransaction(request.transactionalId(), request.groupId())
                .then(() -> core.groups().partitionOf(request.groupId()))
                .thenCompose(partition ->
                        partition.then(() -> core.transactions().enlist(writer, Set.of(partition.value()))))
                .thenApply(outcome ->
                        Reply.of(new AddOffsetsToTxnResponse().errorCode(Errors.code(outcome.error(), call))));
    }
}
