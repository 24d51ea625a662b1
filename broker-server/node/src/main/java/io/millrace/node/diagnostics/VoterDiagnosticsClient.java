package io.millrace.node.diagnostics;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Throwables;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.ControllerDiagnosticsServiceGrpc;
import io.millrace.metadata.proto.DiagnosticsQuery;
import io.millrace.metadata.proto.NodeDiagnostics;
import io.millrace.node.startup.ConfiguredVoters;
import io.millrace.runtime.net.Connector;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Collects a voter's diagnostics on its controller listener, which admits nodes and no tools. */
final class VoterDiagnosticsClient {
    private final NodeConfig config;
    private final String clusterId;
    private final KnownVoters voters;
    private final Connector connector;

    /** Bounds the responses that this node holds at once. */
    private final Semaphore room = new Semaphore(4);

    VoterDiagnosticsClient(NodeConfig config, String clusterId, KnownVoters voters, Connector connector) {
        this.config = config;
        this.clusterId = clusterId;
        this.voters = voters;
        this.connector = connector;
    }

    /** By id: the voters that a leader last named, or before that the configured ones. */
    Map<Integer, Address> addresses() {
        var known = new TreeMap<>(VoterSets.addresses(voters.voters()));
        if (known.isEmpty()) {
            config.quorumVoters().forEach((id, endpoint) -> known.put(id, ConfiguredVoters.address(endpoint)));
        }
        return known;
    }

    CompletableFuture<Outcome<NodeDiagnostics>> collect(int voterId, long timeoutMs) {
        Address address = addresses().get(voterId);
        if (address == null) {
            return completedFuture(Outcome.refused(
                    ErrorCode.VOTER_NOT_FOUND,
                    "Node " + voterId + " is not a voter; these are: "
                            + addresses().keySet()));
        }
        if (!room.tryAcquire()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                    "This broker is busy collecting diagnostics; try again shortly"));
        }
        var result = new CompletableFuture<Outcome<NodeDiagnostics>>();
        ManagedChannel channel = connector.connect(address);
        ClientCall<DiagnosticsQuery, NodeDiagnostics> call = channel.newCall(
                ControllerDiagnosticsServiceGrpc.getCollectMethod(),
                CallOptions.DEFAULT.withDeadlineAfter(timeoutMs, TimeUnit.MILLISECONDS));
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(NodeDiagnostics diagnostics) {
                        result.complete(Outcome.ok(diagnostics));
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        channel.shutdownNow();
                        room.release();
                        result.complete(Outcome.refused(
                                ErrorCode.LEADER_NOT_AVAILABLE,
                                "Broker " + config.nodeId() + " asked voter " + voterId + " at " + address + ": "
                                        + reasonFor(status)));
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage(DiagnosticsQuery.newBuilder()
                .setClusterId(clusterId)
                .setNodeId(voterId)
                .build());
        call.halfClose();
        return result;
    }

    private static @Nullable String reasonFor(Status status) {
        return switch (status.getCode()) {
            case UNIMPLEMENTED -> "its release has no diagnostics";
            case DEADLINE_EXCEEDED -> "timed out";
            default ->
                status.getCause() == null
                        ? status.getDescription()
                        : Throwables.getRootCause(status.getCause()).getMessage();
        };
    }
}
