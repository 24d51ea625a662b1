package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;

import io.millrace.core.BrokerCore;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.messages.AddRaftVoterRequest;
import io.millrace.kafka.messages.AddRaftVoterResponse;
import io.millrace.kafka.messages.RemoveRaftVoterRequest;
import io.millrace.kafka.messages.RemoveRaftVoterResponse;
import io.millrace.metadata.Address;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** AddRaftVoter and RemoveRaftVoter. Both answer once the change has committed. */
final class RaftVoterHandlers {
    /** The request names none. Clients wait 30 s by default, and should hear the reason before that. */
    private static final int REMOVAL_TIMEOUT_MS = 25_000;

    private final BrokerCore core;

    RaftVoterHandlers(BrokerCore core) {
        this.core = core;
    }

    CompletableFuture<Reply> add(AddRaftVoterRequest request, Call call) {
        return inThisCluster(request.clusterId(), call, () -> addAtControllerListener(request))
                .thenApply(outcome -> Reply.of(new AddRaftVoterResponse()
                        .errorCode(Errors.code(outcome.error(), call))
                        .errorMessage(Errors.message(outcome))));
    }

    CompletableFuture<Reply> remove(RemoveRaftVoterRequest request, Call call) {
        return inThisCluster(
                        request.clusterId(),
                        call,
                        () -> core.quorum()
                                .removeVoter(request.voterId(), request.voterDirectoryId(), REMOVAL_TIMEOUT_MS))
                .thenApply(outcome -> Reply.of(new RemoveRaftVoterResponse()
                        .errorCode(Errors.code(outcome.error(), call))
                        .errorMessage(Errors.message(outcome))));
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
        return Errors.refused(ErrorCode.INVALID_REQUEST, "The new voter needs a listener named " + name + ".");
    }

    private CompletableFuture<Outcome<Integer>> inThisCluster(
            @Nullable String clusterId, Call call, Supplier<CompletableFuture<Outcome<Integer>>> change) {
        return call.rights()
                .onCluster(ALTER)
                .then(() -> clusterId == null || clusterId.equals(core.clusterId())
                        ? change.get()
                        : Errors.refused(
                                ErrorCode.INCONSISTENT_CLUSTER_ID,
                                "This is cluster " + core.clusterId() + ", not " + clusterId + "."));
    }
}
