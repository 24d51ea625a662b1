package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.InitProducerIdResponse;
import io.millrace.metadata.ErrorCode;
import java.util.concurrent.CompletableFuture;

/** Serves idempotent producers. As in Kafka, one that already has an id is given a new one. */
final class InitProducerIdHandler implements Handler<InitProducerIdRequest> {
    private final BrokerCore core;

    InitProducerIdHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(InitProducerIdRequest request, Call call) {
        String transactionalId = request.transactionalId();
        if ("".equals(transactionalId) || (request.producerId() == -1) != (request.producerEpoch() == -1)) {
            return Reply.now(failure(ErrorCode.INVALID_REQUEST));
        }
        if (transactionalId != null) {
            return Reply.now(failure(ErrorCode.COORDINATOR_NOT_AVAILABLE));
        }
        // Clients retry this error; most others are fatal to a producer.
        return core.producerIds()
                .next()
                .thenApply(id -> Reply.of(
                        id.isOk()
                                ? new InitProducerIdResponse().producerId(id.value())
                                : failure(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)));
    }

    private static InitProducerIdResponse failure(ErrorCode error) {
        return new InitProducerIdResponse().errorCode(error.kafkaCode()).producerEpoch((short) -1);
    }
}
