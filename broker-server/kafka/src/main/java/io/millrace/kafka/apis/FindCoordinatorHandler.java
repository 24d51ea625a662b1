package io.millrace.kafka.apis;

import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.FindCoordinatorResponse;
import io.millrace.kafka.messages.FindCoordinatorResponse.Coordinator;
import io.millrace.metadata.ErrorCode;
import java.util.concurrent.CompletableFuture;

/** There are no coordinators, but librdkafka takes this API's absence to mean that lz4 is not supported. */
final class FindCoordinatorHandler implements Handler<FindCoordinatorRequest> {
    private static final short ERROR = ErrorCode.COORDINATOR_NOT_AVAILABLE.kafkaCode();
    private static final String MESSAGE = "This broker has no group or transaction coordinator.";

    /** Fills in the single answer of old versions and the list of newer ones; only one is written. */
    @Override
    public CompletableFuture<Reply> handle(FindCoordinatorRequest request, Call call) {
        return Reply.now(new FindCoordinatorResponse()
                .errorCode(ERROR)
                .errorMessage(MESSAGE)
                .nodeId(-1)
                .port(-1)
                .coordinators(request.coordinatorKeys().stream()
                        .map(key -> new Coordinator()
                                .key(key)
                                .errorCode(ERROR)
                                .errorMessage(MESSAGE)
                                .nodeId(-1)
                                .port(-1))
                        .toList()));
    }
}
