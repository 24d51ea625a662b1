package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.messages.AddRaftVoterRequest;
import io.millrace.kafka.messages.AddRaftVoterResponse;
import io.millrace.kafka.messages.RemoveRaftVoterRequest;
import io.millrace.kafka.messages.RemoveRaftVoterResponse;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** AddRaftVoter and RemoveRaftVoter. Both answer once the change has committed. */
public final class RaftVoterHandlers {
    /** The request names none. Clients wait 30 s by default, and should hear the reason before that. */
    private static final int REMOVAL_TIMEOUT_MS = 25_000;

    private final BrokerServer core;

    public RaftVoterHandlers(BrokerServer core) {
        this.core = core;
    }

    public CompletableFuture<KafkaResponse> add(AddRaftVoterRequest request, RequestContext context) {
        return inThisCluster(request.clusterId(), context, () -> addAtControllerListener(request))
                .thenApply(outcome -> KafkaResponse.of(new AddRaftVoterResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .errorMessage(KafkaErrors.message(outcome))));
    }

    public CompletableFuture<KafkaResponse> remove(RemoveRaftVoterRequest request, RequestContext context) {
        return inThisCluster(
                        request.clusterId(),
                        context,
                        () -> core.quorum()
                                .removeVoter(request.voterId(), request.voterDirectoryId(), REMOVAL_TIMEOUT_MS))
                .thenApply(outcome -> KafkaResponse.of(new RemoveRaftVoterResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .errorMessage(KafkaErrors.message(outcome))));
    }

    private CompletableFuture<Outcome<Integer>> addAtControllerListener(AddRaftVoterRequest request) {
        String name =
                core.config().get(BrokerSettings.CONTROLLER_LISTENER_NAMES).get(0);
        for (var listener : request.listeners()) {
            if (listener.name().equalsIgnoreCase(name)) {
                var address = new Address(listener.host(), listener.port());
                return core.quorum()
                        .addVoter(
                                request.voterId(),
                                request.voterDirectoryId(),
                                address,
                                Math.max(1, request.timeoutMs()));
            }
        }
        return KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "The new voter needs a listener named " + name + ".");
    }

    private CompletableFuture<Outcome<Integer>> inThisCluster(
            @Nullable String clusterId, RequestContext context, Supplier<CompletableFuture<Outcome<Integer>>> change) {
        return context.permissions()
                .onCluster(ALTER)
                .then(() -> clusterId == null || clusterId.equals(core.clusterId())
                        ? change.get()
                        : KafkaErrors.refused(
                                ErrorCode.INCONSISTENT_CLUSTER_ID,
                                "This is cluster " + core.clusterId() + ", not " + clusterId + "."));
    }
}
