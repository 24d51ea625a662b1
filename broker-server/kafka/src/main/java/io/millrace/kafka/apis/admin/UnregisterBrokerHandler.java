package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER;

import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.kafka.messages.UnregisterBrokerRequest;
import io.millrace.kafka.messages.UnregisterBrokerResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

public final class UnregisterBrokerHandler implements ApiHandler<UnregisterBrokerRequest> {
    private static final int NO_TIMEOUT_GIVEN = 0;

    private final ReplicaAdmin admin;

    public UnregisterBrokerHandler(ReplicaAdmin admin) {
        this.admin = admin;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(UnregisterBrokerRequest request, RequestContext context) {
        return context.permissions()
                .onCluster(ALTER)
                .then(() -> admin.unregister(request.brokerId(), NO_TIMEOUT_GIVEN))
                .thenApply(outcome -> KafkaResponse.of(new UnregisterBrokerResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))));
    }
}
