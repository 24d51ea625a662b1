package io.millrace.core.admin;

import io.millrace.common.Outcome;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.proto.NodeDiagnostics;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** Gives a node's part of a support bundle to those who may see it. */
public final class DiagnosticsAdmin {
    /** Collects without checking permissions. No method blocks, and no future fails. */
    public interface Collector {
        CompletableFuture<Outcome<NodeDiagnostics>> collectOwn();

        CompletableFuture<Outcome<NodeDiagnostics>> collectFromVoter(int voterId, long timeoutMs);

        /** In order, as far as this node knows them. */
        List<Integer> voterIds();
    }

    private final Collector collector;

    public DiagnosticsAdmin(Collector collector) {
        this.collector = collector;
    }

    /** Collects from the voter, or without one from this node. */
    public CompletableFuture<Outcome<NodeDiagnostics>> collect(
            Permissions permissions, OptionalInt voterId, long timeoutMs) {
        // A log names topics and principals whatever their ACLs, so it is only for those who can change the ACLs
        // anyway.
        return permissions
                .toAlterCluster()
                .flatMap(allowed -> permissions.toDescribeClusterConfigs())
                .then(() -> voterId.isPresent()
                        ? collector.collectFromVoter(voterId.getAsInt(), timeoutMs)
                        : collector.collectOwn());
    }

    public List<Integer> voterIds() {
        return collector.voterIds();
    }
}
