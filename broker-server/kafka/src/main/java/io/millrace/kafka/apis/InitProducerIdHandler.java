package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.WRITE;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.Done;
import io.millrace.core.transactions.Producer;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.InitProducerIdResponse;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.concurrent.CompletableFuture;

/** As in Kafka, an idempotent producer that already has an id is given a new one. */
final class InitProducerIdHandler implements Handler<InitProducerIdRequest> {
    private final BrokerCore core;

    InitProducerIdHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(InitProducerIdRequest request, Call call) {
        String transactionalId = request.transactionalId();
        Outcome<Done> allowed = transactionalId == null
                ? call.rights().toWriteIdempotently()
                : call.rights().onTransaction(WRITE, transactionalId);
        return allowed.then(() -> init(request)).thenApply(outcome -> {
            Producer producer = outcome.isOk() ? outcome.value() : Producer.NONE;
            return Reply.of(new InitProducerIdResponse()
                    .errorCode(Errors.code(outcome.error(), call))
                    .producerId(producer.id())
                    .producerEpoch(producer.epoch()));
        });
    }

    private CompletableFuture<Outcome<Producer>> init(InitProducerIdRequest request) {
        if ((request.producerId() == -1) != (request.producerEpoch() == -1)) {
            return Errors.refused(ErrorCode.INVALID_REQUEST, "Give both a producer id and its epoch, or neither.");
        }
        String transactionalId = request.transactionalId();
        return transactionalId == null
                ? core.producerIds().next().thenApply(id -> id.map(fresh -> new Producer(fresh, (short) 0)))
                : core.transactions()
                        .init(
                                transactionalId,
                                request.transactionTimeoutMs(),
                                new Producer(request.producerId(), request.producerEpoch()));
    }
}
