package io.millrace.kafka.apis.transactions;

import static io.millrace.metadata.access.AclOperation.WRITE;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.InitProducerIdResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

/** As in Kafka, an idempotent producer that already has an id is given a new one. */
public final class InitProducerIdHandler implements ApiHandler<InitProducerIdRequest> {
    private final BrokerServer core;

    public InitProducerIdHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(InitProducerIdRequest request, RequestContext context) {
        String transactionalId = request.transactionalId();
        Outcome<Done> allowed = transactionalId == null
                ? context.permissions().toWriteIdempotently()
                : context.permissions().onTransaction(WRITE, transactionalId);
        return allowed.then(() -> init(request)).thenApply(outcome -> {
            ProducerIdentity producer = outcome.isOk() ? outcome.value() : ProducerIdentity.NONE;
            return KafkaResponse.of(new InitProducerIdResponse()
                    .errorCode(KafkaErrors.code(outcome.error(), context))
                    .producerId(producer.id())
                    .producerEpoch(producer.epoch()));
        });
    }

    private CompletableFuture<Outcome<ProducerIdentity>> init(InitProducerIdRequest request) {
        if ((request.producerId() == -1) != (request.producerEpoch() == -1)) {
            return KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "Give both a producer id and its epoch, or neither.");
        }
        String transactionalId = request.transactionalId();
        return transactionalId == null
                ? core.producerIds().next().thenApply(id -> id.map(fresh -> new ProducerIdentity(fresh, (short) 0)))
                : core.transactions()
                        .init(
                                transactionalId,
                                request.transactionTimeoutMs(),
                                new ProducerIdentity(request.producerId(), request.producerEpoch()));
    }
}
