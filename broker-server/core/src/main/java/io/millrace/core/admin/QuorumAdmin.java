package io.millrace.core.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.RemoveVoter;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Changes the quorum's voters, one at a time. Each outcome is the node's id, once the change has committed. A directory
 * id that is null or zero matches any.
 */
public final class QuorumAdmin {
    private static final Pattern HOST = Pattern.compile("[\\w.-]{1,255}|[\\p{XDigit}:.]{2,45}(%[\\w.-]{1,32})?");
    private static final int MAX_PORT = 65_535;

    private final ControllerClient controller;

    public QuorumAdmin(ControllerClient controller) {
        this.controller = controller;
    }

    /** The node must be running, with its controller listener at that address. */
    public CompletableFuture<Outcome<Integer>> addVoter(
            int nodeId, @Nullable UUID directoryId, Address address, int timeoutMs) {
        if (!HOST.matcher(address.host()).matches() || address.port() < 1 || address.port() > MAX_PORT) {
            return invalid("A voter needs a host and a port, unlike '" + address + "'.");
        }
        var request = AddVoter.newBuilder()
                .setNodeId(nodeId)
                .setAddress(MetadataProtos.of(address))
                .setTimeoutMs(timeoutMs);
        if (directoryId != null && !directoryId.equals(Uuids.ZERO)) {
            request.setDirectoryId(MetadataProtos.of(directoryId));
        }
        return change(nodeId, Call.newBuilder().setAddVoter(request), timeoutMs);
    }

    public CompletableFuture<Outcome<Integer>> removeVoter(int nodeId, @Nullable UUID directoryId, int timeoutMs) {
        var request = RemoveVoter.newBuilder().setNodeId(nodeId);
        if (directoryId != null && !directoryId.equals(Uuids.ZERO)) {
            request.setDirectoryId(MetadataProtos.of(directoryId));
        }
        return change(nodeId, Call.newBuilder().setRemoveVoter(request), timeoutMs);
    }

    private CompletableFuture<Outcome<Integer>> change(int nodeId, Call.Builder call, int timeoutMs) {
        return nodeId < 0
                ? invalid("A node's id cannot be negative, as " + nodeId + " is.")
                : controller.call(call, timeoutMs, response -> nodeId);
    }

    private static CompletableFuture<Outcome<Integer>> invalid(String reason) {
        return completedFuture(Outcome.refused(ErrorCode.INVALID_REQUEST, reason));
    }
}
