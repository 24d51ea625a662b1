package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AddVoterRequest;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeQuorumRequest;
import io.millrace.v1.DescribeQuorumResponse;
import io.millrace.v1.RemoveVoterRequest;
import java.util.concurrent.CompletableFuture;

/** Describes the brokers and the metadata quorum, and changes its voters. */
public final class Cluster {
    private final ClusterClient link;

    Cluster(ClusterClient link) {
        this.link = link;
    }

    public CompletableFuture<DescribeClusterResponse> describe() {
        return offLoop(
                link.call(AdminServiceGrpc.getDescribeClusterMethod(), DescribeClusterRequest.getDefaultInstance()));
    }

    public CompletableFuture<DescribeQuorumResponse> describeQuorum() {
        return offLoop(
                link.call(AdminServiceGrpc.getDescribeQuorumMethod(), DescribeQuorumRequest.getDefaultInstance()));
    }

    /**
     * Adds a running node with the controller role as a voter. Fails with DUPLICATE_VOTER if it is one already.
     *
     * @param address its controller listener, as host:port
     */
    public CompletableFuture<Void> addVoter(int nodeId, String address) {
        return add(AddVoterRequest.newBuilder().setNodeId(nodeId).setAddress(address));
    }

    /** Fails with INVALID_VOTER_KEY if the node has another directory id. */
    public CompletableFuture<Void> addVoter(int nodeId, String address, String directoryId) {
        return add(AddVoterRequest.newBuilder()
                .setNodeId(nodeId)
                .setAddress(address)
                .setDirectoryId(directoryId));
    }

    /** Removes a voter, whether it runs or not. Fails with VOTER_NOT_FOUND if the node is not a voter. */
    public CompletableFuture<Void> removeVoter(int nodeId) {
        return remove(RemoveVoterRequest.newBuilder().setNodeId(nodeId));
    }

    /** Does not remove a voter that is known to have another directory id. */
    public CompletableFuture<Void> removeVoter(int nodeId, String directoryId) {
        return remove(RemoveVoterRequest.newBuilder().setNodeId(nodeId).setDirectoryId(directoryId));
    }

    private CompletableFuture<Void> add(AddVoterRequest.Builder request) {
        return offLoop(link.callAtMostOnce(AdminServiceGrpc.getAddVoterMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    private CompletableFuture<Void> remove(RemoveVoterRequest.Builder request) {
        return offLoop(link.callAtMostOnce(AdminServiceGrpc.getRemoveVoterMethod(), request.build())
                .thenAccept(reply -> {}));
    }
}
