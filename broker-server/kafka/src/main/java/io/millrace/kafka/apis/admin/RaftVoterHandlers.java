package io.millrace.kafka.apis.admin;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.admin.QuorumAdmin.NewVoter;
import io.millrace.core.admin.QuorumAdmin.VoterKey;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AddRaftVoterRequest;
import io.millrace.kafka.messages.AddRaftVoterResponse;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.RemoveRaftVoterRequest;
import io.millrace.kafka.messages.RemoveRaftVoterResponse;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** AddRaftVoter and RemoveRaftVoter (KIP-853). Both respond once the change has committed. */
public final class RaftVoterHandlers {
    /** The request carries no time-out. Clients wait 30 s by default, and should learn the reason before that. */
    private static final int REMOVAL_TIMEOUT_MS = 25_000;

    private final QuorumAdmin admin;
    private final MetadataCache metadata;
    private final ConfigCache config;

    public RaftVoterHandlers(QuorumAdmin admin, MetadataCache metadata, ConfigCache config) {
        this.admin = admin;
        this.metadata = metadata;
        this.config = config;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.ADD_RAFT_VOTER, AddRaftVoterRequest::read, this::add);
        table.serve(ApiKey.REMOVE_RAFT_VOTER, RemoveRaftVoterRequest::read, this::remove);
    }

    private CompletableFuture<KafkaResponse> add(AddRaftVoterRequest request, RequestContext context) {
        return admin.addVoter(
                        context.permissions(),
                        checkClusterId(request.clusterId()).and(newVoter(request)),
                        Math.max(1, request.timeoutMs()))
                .thenApply(outcome -> KafkaResponse.of(new AddRaftVoterResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .errorMessage(KafkaErrors.message(outcome))));
    }

    private CompletableFuture<KafkaResponse> remove(RemoveRaftVoterRequest request, RequestContext context) {
        var key = new VoterKey(request.voterId(), request.voterDirectoryId());
        return admin.removeVoter(
                        context.permissions(),
                        checkClusterId(request.clusterId()).map(same -> key),
                        REMOVAL_TIMEOUT_MS)
                .thenApply(outcome -> KafkaResponse.of(new RemoveRaftVoterResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .errorMessage(KafkaErrors.message(outcome))));
    }

    private Outcome<NewVoter> newVoter(AddRaftVoterRequest request) {
        String name =
                config.node().get(BrokerSettings.CONTROLLER_LISTENER_NAMES).get(0);
        for (var listener : request.listeners()) {
            if (listener.name().equalsIgnoreCase(name)) {
                return Outcome.ok(new NewVoter(
                        new VoterKey(request.voterId(), request.voterDirectoryId()),
                        new Address(listener.host(), listener.port())));
            }
        }
        return Outcome.refused(ErrorCode.INVALID_REQUEST, "The new voter needs a listener named " + name + ".");
    }

    private Outcome<Done> checkClusterId(@Nullable String clusterId) {
        return clusterId == null || clusterId.equals(metadata.clusterId())
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INCONSISTENT_CLUSTER_ID,
                        "This is cluster " + metadata.clusterId() + ", not " + clusterId + ".");
    }
}
