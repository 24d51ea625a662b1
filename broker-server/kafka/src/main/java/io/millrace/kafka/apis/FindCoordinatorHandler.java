package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.FindCoordinatorResponse;
import io.millrace.kafka.messages.FindCoordinatorResponse.Coordinator;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;

final class FindCoordinatorHandler implements Handler<FindCoordinatorRequest> {
    private static final int FIRST_VERSION_WITH_MANY_KEYS = 4;
    private static final int GROUP = 0;
    private static final int TRANSACTION = 1;

    /** Spares the client a retry while the topic is created, without holding it up if the quorum is down. */
    private static final long MAX_WAIT_MS = 1000;

    private final BrokerCore core;

    FindCoordinatorHandler(BrokerCore core) {
        this.core = core;
    }

    /** Fills in the single answer of old versions and the list of newer ones; only one is written. */
    @Override
    public CompletableFuture<Reply> handle(FindCoordinatorRequest request, Call call) {
        List<String> keys =
                call.version() < FIRST_VERSION_WITH_MANY_KEYS ? List.of(request.key()) : request.coordinatorKeys();
        return Futures.map(
                        keys,
                        key -> locate(request.keyType(), key, call)
                                .thenApply(found -> answer(found, call).key(key)))
                .thenApply(answers -> {
                    var response = new FindCoordinatorResponse().coordinators(answers);
                    answers.stream()
                            .findFirst()
                            .ifPresent(only -> response.errorCode(only.errorCode())
                                    .errorMessage(only.errorMessage())
                                    .nodeId(only.nodeId())
                                    .host(only.host())
                                    .port(only.port()));
                    return Reply.of(response);
                });
    }

    private CompletableFuture<Outcome<Integer>> locate(int keyType, String key, Call call) {
        CompletableFuture<Outcome<Integer>> found = switch (keyType) {
            case GROUP ->
                call.rights().onGroup(DESCRIBE, key).then(() -> core.groups().locate(key));
            case TRANSACTION ->
                call.rights()
                        .onTransaction(DESCRIBE, key)
                        .then(() -> core.transactions().locate(key));
            default -> Errors.refused(ErrorCode.INVALID_REQUEST, "Only groups and transactions have coordinators.");
        };
        if (!found.isDone()) {
            call.loop().schedule(MAX_WAIT_MS, () -> found.complete(unavailable("Its topic is still being created.")));
        }
        return found;
    }

    private Coordinator answer(Outcome<Integer> found, Call call) {
        Outcome<ClusterView.Node> node = found.flatMap(id -> {
            ClusterView.Node live = new ClusterView(core.image(), call.listenerName()).liveNode(id);
            return live == null ? unavailable("The coordinator is not on this listener.") : Outcome.ok(live);
        });
        var answer = new Coordinator().errorCode(node.error().kafkaCode()).errorMessage(Errors.message(node));
        return node.isOk()
                ? answer.nodeId(node.value().id())
                        .host(node.value().host())
                        .port(node.value().port())
                : answer.nodeId(-1).port(-1);
    }

    private static <T> Outcome<T> unavailable(String reason) {
        return Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, reason);
    }
}
