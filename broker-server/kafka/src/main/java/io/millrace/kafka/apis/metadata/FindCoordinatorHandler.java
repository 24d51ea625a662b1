package io.millrace.kafka.apis.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.FindCoordinatorResponse;
import io.millrace.kafka.messages.FindCoordinatorResponse.Coordinator;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;

public final class FindCoordinatorHandler implements ApiHandler<FindCoordinatorRequest> {
    private static final int FIRST_VERSION_WITH_MANY_KEYS = 4;
    private static final int GROUP = 0;
    private static final int TRANSACTION = 1;

    /** Spares the client a retry while the internal topic is created, without holding it up if the quorum is down. */
    private static final long MAX_WAIT_MS = 1000;

    private final MetadataCache metadata;
    private final AuthorizedGroups groups;
    private final AuthorizedTransactions transactions;

    public FindCoordinatorHandler(
            MetadataCache metadata, AuthorizedGroups groups, AuthorizedTransactions transactions) {
        this.metadata = metadata;
        this.groups = groups;
        this.transactions = transactions;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.FIND_COORDINATOR, FindCoordinatorRequest::read, this);
    }

    /**
     * Fills in both the single coordinator of old versions and the list of newer ones. The codec writes only one of
     * them.
     */
    @Override
    public CompletableFuture<KafkaResponse> handle(FindCoordinatorRequest request, RequestContext context) {
        List<String> keys =
                context.version() < FIRST_VERSION_WITH_MANY_KEYS ? List.of(request.key()) : request.coordinatorKeys();
        return Futures.map(
                        keys,
                        key -> locate(request.keyType(), key, context)
                                .thenApply(found -> answer(found, context).key(key)))
                .thenApply(answers -> {
                    var response = new FindCoordinatorResponse().coordinators(answers);
                    answers.stream()
                            .findFirst()
                            .ifPresent(only -> response.errorCode(only.errorCode())
                                    .errorMessage(only.errorMessage())
                                    .nodeId(only.nodeId())
                                    .host(only.host())
                                    .port(only.port()));
                    return KafkaResponse.of(response);
                });
    }

    private CompletableFuture<Outcome<Integer>> locate(int keyType, String key, RequestContext context) {
        CompletableFuture<Outcome<Integer>> found = switch (keyType) {
            case GROUP -> groups.findCoordinator(context.permissions(), key);
            case TRANSACTION -> transactions.findCoordinator(context.permissions(), key);
            default ->
                KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "Only groups and transactions have coordinators.");
        };
        if (!found.isDone()) {
            context.loop()
                    .schedule(MAX_WAIT_MS, () -> found.complete(unavailable("Its topic is still being created.")));
        }
        return found;
    }

    private Coordinator answer(Outcome<Integer> found, RequestContext context) {
        Outcome<ListenerView.BrokerEndpoint> node = found.flatMap(id -> {
            ListenerView.BrokerEndpoint live = new ListenerView(metadata.image(), context.listenerName()).liveNode(id);
            return live == null ? unavailable("The coordinator is not on this listener.") : Outcome.ok(live);
        });
        var answer = new Coordinator().errorCode(node.error().kafkaCode()).errorMessage(KafkaErrors.message(node));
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
