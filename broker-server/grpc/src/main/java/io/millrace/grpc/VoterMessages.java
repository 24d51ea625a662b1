package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Uuids;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.v1.AddVoterRequest;
import io.millrace.v1.AddVoterResponse;
import io.millrace.v1.RemoveVoterRequest;
import io.millrace.v1.RemoveVoterResponse;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Changes to the quorum, in the admin service's messages. */
final class VoterMessages {
    private VoterMessages() {}

    static CompletableFuture<AddVoterResponse> add(QuorumAdmin quorum, AddVoterRequest request, int timeoutMs) {
        require(request.hasNodeId(), "Set node_id");
        require(
                request.getAddress().matches(".+:\\d{1,5}"),
                "address must be host:port, not '" + request.getAddress() + "'");
        UUID directoryId = request.hasDirectoryId() ? directoryId(request.getDirectoryId()) : null;
        return quorum.addVoter(request.getNodeId(), directoryId, Address.parse(request.getAddress()), timeoutMs)
                .thenApply(Statuses::valueOrThrow)
                .thenApply(added -> AddVoterResponse.getDefaultInstance());
    }

    static CompletableFuture<RemoveVoterResponse> remove(
            QuorumAdmin quorum, RemoveVoterRequest request, int timeoutMs) {
        require(request.hasNodeId(), "Set node_id");
        UUID directoryId = request.hasDirectoryId() ? directoryId(request.getDirectoryId()) : null;
        return quorum.removeVoter(request.getNodeId(), directoryId, timeoutMs)
                .thenApply(Statuses::valueOrThrow)
                .thenApply(removed -> RemoveVoterResponse.getDefaultInstance());
    }

    private static UUID directoryId(String text) {
        try {
            return Uuids.parse(text);
        } catch (IllegalArgumentException e) {
            throw Statuses.status(
                    ErrorCode.INVALID_REQUEST,
                    "A directory id has 22 characters of URL-safe Base64, unlike '" + text + "'");
        }
    }
}
