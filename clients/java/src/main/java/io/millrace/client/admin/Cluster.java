package io.millrace.client.admin;

import static io.millrace.client.internal.Futures.offLoop;

import io.millrace.client.internal.ClusterLink;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeQuorumRequest;
import io.millrace.v1.DescribeQuorumResponse;
import java.util.concurrent.CompletableFuture;

/** Describes the brokers and the metadata quorum. */
public final class Cluster {
    private final ClusterLink link;

    Cluster(ClusterLink link) {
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
}
