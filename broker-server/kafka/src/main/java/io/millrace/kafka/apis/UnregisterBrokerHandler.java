package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;

import io.millrace.core.ReplicaAdmin;
import io.millrace.kafka.messages.UnregisterBrokerRequest;
import io.millrace.kafka.messages.UnregisterBrokerResponse;
import java.util.concurrent.CompletableFuture;

final class UnregisterBrokerHandler implements Handler<UnregisterBrokerRequest> {
    private static final int NO_TIMEOUT_GIVEN = 0;

    private final ReplicaAdmin admin;

    UnregisterBrokerHandler(ReplicaAdmin admin) {
        this.admin = admin;
    }

    @Override
    public CompletableFuture<Reply> handle(UnregisterBrokerRequest request, Call call) {
        return call.rights()
                .onCluster(ALTER)
                .then(() -> admin.unregister(request.brokerId(), NO_TIMEOUT_GIVEN))
                .thenApply(outcome -> Reply.of(new UnregisterBrokerResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(Errors.message(outcome))));
    }
}
