package io.millrace.core.admin;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.RemoveVoter;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Describes the metadata quorum, and changes its voters one at a time (KIP-853). A change completes once committed. */
public final class QuorumAdmin {
    private static final Pattern HOST = Pattern.compile("[\\w.-]{1,255}|[\\p{XDigit}:.]{2,45}(%[\\w.-]{1,32})?");
    private static final int MAX_PORT = 65_535;

    /** A node, and the id of its metadata directory. A directory id that is null or zero matches any. */
    public record VoterKey(int nodeId, @Nullable UUID directoryId) {
        private Optional<UUID> requiredDirectoryId() {
            return Optional.ofNullable(directoryId).filter(id -> !id.equals(Uuids.ZERO));
        }
    }

    /** The node must be running, with its controller listener at {@code address}. */
    public record NewVoter(VoterKey key, Address address) {}

    private final ControllerClient controller;

    public QuorumAdmin(ControllerClient controller) {
        this.controller = controller;
    }

    public CompletableFuture<Outcome<QuorumStatus>> describe(Permissions permissions, int timeoutMs) {
        return describe(permissions, Done.OK, timeoutMs);
    }

    /** The same, with a front end's own check of the request. A denial takes precedence over {@code wellFormed}. */
    public CompletableFuture<Outcome<QuorumStatus>> describe(
            Permissions permissions, Outcome<Done> wellFormed, int timeoutMs) {
        return permissions.toDescribeCluster().and(wellFormed).then(() -> QuorumStatus.fetch(controller, timeoutMs));
    }

    public CompletableFuture<Outcome<Done>> addVoter(Permissions permissions, Outcome<NewVoter> voter, int timeoutMs) {
        return permissions
                .audit(
                        "AddVoter",
                        "voter",
                        voter.map(added -> String.valueOf(added.key().nodeId())).orElse(""))
                .with(line -> line.add(
                        "address",
                        voter.map(added -> added.address().toString()).orElse("")))
                .record(permissions
                        .toAlterCluster()
                        .and(voter)
                        .flatMap(QuorumAdmin::check)
                        .then(() -> {
                            VoterKey key = voter.value().key();
                            var request = AddVoter.newBuilder()
                                    .setNodeId(key.nodeId())
                                    .setAddress(MetadataProtos.of(voter.value().address()))
                                    .setTimeoutMs(timeoutMs);
                            key.requiredDirectoryId().ifPresent(id -> request.setDirectoryId(MetadataProtos.of(id)));
                            return controller.execute(Call.newBuilder().setAddVoter(request), timeoutMs);
                        }));
    }

    public CompletableFuture<Outcome<Done>> removeVoter(
            Permissions permissions, Outcome<VoterKey> voter, int timeoutMs) {
        return permissions
                .audit(
                        "RemoveVoter",
                        "voter",
                        voter.map(key -> String.valueOf(key.nodeId())).orElse(""))
                .record(permissions
                        .toAlterCluster()
                        .and(voter)
                        .flatMap(QuorumAdmin::checkNodeId)
                        .then(() -> {
                            var request = RemoveVoter.newBuilder()
                                    .setNodeId(voter.value().nodeId());
                            voter.value()
                                    .requiredDirectoryId()
                                    .ifPresent(id -> request.setDirectoryId(MetadataProtos.of(id)));
                            return controller.execute(Call.newBuilder().setRemoveVoter(request), timeoutMs);
                        }));
    }

    private static Outcome<Done> check(NewVoter voter) {
        Address address = voter.address();
        return HOST.matcher(address.host()).matches() && address.port() >= 1 && address.port() <= MAX_PORT
                ? checkNodeId(voter.key())
                : Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "A voter needs a host and a port, unlike '" + address + "'.");
    }

    private static Outcome<Done> checkNodeId(VoterKey key) {
        return key.nodeId() >= 0
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "A node's id cannot be negative, as " + key.nodeId() + " is.");
    }
}
