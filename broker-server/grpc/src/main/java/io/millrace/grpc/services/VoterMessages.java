package io.millrace.grpc.services;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.admin.QuorumAdmin.NewVoter;
import io.millrace.core.admin.QuorumAdmin.VoterKey;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.v1.AddVoterRequest;
import io.millrace.v1.RemoveVoterRequest;
import org.jspecify.annotations.Nullable;

/** Decodes the admin service's requests to change the quorum's voters. */
final class VoterMessages {
    private VoterMessages() {}

    static Outcome<NewVoter> newVoter(AddVoterRequest request) {
        Outcome<Integer> nodeId = RequestFields.required(request.hasNodeId(), request.getNodeId(), "node_id");
        if (!request.getAddress().matches(".+:\\d{1,5}")) {
            return nodeId.and(Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "address must be host:port, not '" + request.getAddress() + "'"));
        }
        return nodeId.flatMap(id -> key(id, request.hasDirectoryId() ? request.getDirectoryId() : null))
                .map(key -> new NewVoter(key, Address.parse(request.getAddress())));
    }

    static Outcome<VoterKey> key(RemoveVoterRequest request) {
        return RequestFields.required(request.hasNodeId(), request.getNodeId(), "node_id")
                .flatMap(id -> key(id, request.hasDirectoryId() ? request.getDirectoryId() : null));
    }

    private static Outcome<VoterKey> key(int nodeId, @Nullable String directoryId) {
        try {
            return Outcome.ok(new VoterKey(nodeId, directoryId == null ? null : Uuids.parse(directoryId)));
        } catch (IllegalArgumentException e) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "A directory id has 22 characters of URL-safe Base64, unlike '" + directoryId + "'");
        }
    }
}
