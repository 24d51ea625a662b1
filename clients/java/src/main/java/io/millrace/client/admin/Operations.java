package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.grpc.MethodDescriptor;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.DirectCall;
import io.millrace.v1.BalanceRequest;
import io.millrace.v1.CheckDecommissionRequest;
import io.millrace.v1.CheckDecommissionResponse;
import io.millrace.v1.CheckStopRequest;
import io.millrace.v1.CheckStopResponse;
import io.millrace.v1.CollectDiagnosticsRequest;
import io.millrace.v1.CollectDiagnosticsResponse;
import io.millrace.v1.DescribeBalanceRequest;
import io.millrace.v1.DescribeBalanceResponse;
import io.millrace.v1.DescribeDrainRequest;
import io.millrace.v1.DescribeDrainResponse;
import io.millrace.v1.DescribeHealthRequest;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeLoadRequest;
import io.millrace.v1.DescribeLoadResponse;
import io.millrace.v1.DescribeNodeRequest;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DiagnosticsServiceGrpc;
import io.millrace.v1.DrainBrokerRequest;
import io.millrace.v1.OperationsServiceGrpc;
import io.millrace.v1.ReleaseTopicRequest;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Controls the balancer, drains brokers, and reports the cluster's health. */
public final class Operations {
    private final ClusterClient link;

    Operations(ClusterClient link) {
        this.link = link;
    }

    /** The balancer's next reassignments, and each broker's replica and leader counts. */
    public CompletableFuture<DescribeBalanceResponse> describeBalance() {
        return ask(OperationsServiceGrpc.getDescribeBalanceMethod(), DescribeBalanceRequest.getDefaultInstance());
    }

    /** Completes once the controller has begun to rebalance; {@link #describeBalance} shows when it has finished. */
    public CompletableFuture<Void> balance() {
        return order(OperationsServiceGrpc.getBalanceMethod(), BalanceRequest.getDefaultInstance());
    }

    /** Lets the balancer reassign the topic's manually assigned replicas. */
    public CompletableFuture<Void> release(String topic) {
        return order(
                OperationsServiceGrpc.getReleaseTopicMethod(),
                ReleaseTopicRequest.newBuilder().setTopic(topic).build());
    }

    /** Completes once the drain has begun; {@link #describeDrain} shows its progress. */
    public CompletableFuture<Void> drain(int brokerId) {
        return setDrain(brokerId, false);
    }

    /** Ends a drain, so that the broker is assigned replicas again. */
    public CompletableFuture<Void> cancelDrain(int brokerId) {
        return setDrain(brokerId, true);
    }

    public CompletableFuture<DescribeDrainResponse> describeDrain(int brokerId) {
        return ask(
                OperationsServiceGrpc.getDescribeDrainMethod(),
                DescribeDrainRequest.newBuilder().setBrokerId(brokerId).build());
    }

    /** Whether every partition and the quorum would stay available if this broker or voter stopped now. */
    public CompletableFuture<CheckStopResponse> checkStop(int nodeId) {
        return ask(
                OperationsServiceGrpc.getCheckStopMethod(),
                CheckStopRequest.newBuilder().setNodeId(nodeId).build());
    }

    /** Fails unless a live broker and a working quorum would be left without this node. */
    public CompletableFuture<CheckDecommissionResponse> checkDecommission(int nodeId) {
        return ask(
                OperationsServiceGrpc.getCheckDecommissionMethod(),
                CheckDecommissionRequest.newBuilder().setNodeId(nodeId).build());
    }

    /** The state of the brokers, partitions and voters; without a quorum, as one broker last knew it. */
    public CompletableFuture<DescribeHealthResponse> describeHealth() {
        return ask(OperationsServiceGrpc.getDescribeHealthMethod(), DescribeHealthRequest.getDefaultInstance());
    }

    /**
     * Asks whichever broker listens at {@code host:port} about itself, once.
     *
     * @throws IllegalArgumentException if the address is not of that form
     */
    public CompletableFuture<DescribeNodeResponse> describeNode(String address, Duration timeout) {
        return offLoop(DirectCall.to(
                link,
                BrokerAddress.parse(address),
                OperationsServiceGrpc.getDescribeNodeMethod(),
                DescribeNodeRequest.getDefaultInstance(),
                timeout.toMillis()));
    }

    /**
     * Asks whichever broker listens at {@code host:port} for its counters of traffic and work, once. A broker whose release
     * lacks the call fails it with {@code UNSUPPORTED_VERSION}.
     *
     * @throws IllegalArgumentException if the address is not of that form
     */
    public CompletableFuture<DescribeLoadResponse> describeLoad(String address, Duration timeout) {
        return offLoop(DirectCall.to(
                link,
                BrokerAddress.parse(address),
                OperationsServiceGrpc.getDescribeLoadMethod(),
                DescribeLoadRequest.getDefaultInstance(),
                timeout.toMillis()));
    }

    /**
     * Asks whichever broker listens at {@code host:port} for its part of a support bundle, once.
     *
     * @throws IllegalArgumentException if the address is not of that form
     */
    public CompletableFuture<CollectDiagnosticsResponse> collectDiagnostics(String address, Duration timeout) {
        return collect(address, CollectDiagnosticsRequest.newBuilder(), timeout);
    }

    /** Has the broker at {@code host:port} collect a voter's part, which is the only way to a node that is only a controller. */
    public CompletableFuture<CollectDiagnosticsResponse> collectVoterDiagnostics(
            String address, int voterId, Duration timeout) {
        return collect(address, CollectDiagnosticsRequest.newBuilder().setVoterId(voterId), timeout);
    }

    private CompletableFuture<CollectDiagnosticsResponse> collect(
            String address, CollectDiagnosticsRequest.Builder request, Duration timeout) {
        return offLoop(DirectCall.to(
                link,
                BrokerAddress.parse(address),
                DiagnosticsServiceGrpc.getCollectDiagnosticsMethod(),
                request.build(),
                timeout.toMillis()));
    }

    private CompletableFuture<Void> setDrain(int brokerId, boolean cancel) {
        return order(
                OperationsServiceGrpc.getDrainBrokerMethod(),
                DrainBrokerRequest.newBuilder()
                        .setBrokerId(brokerId)
                        .setCancel(cancel)
                        .build());
    }

    private <Q, R> CompletableFuture<R> ask(MethodDescriptor<Q, R> method, Q request) {
        return offLoop(link.call(method, request));
    }

    private <Q, R> CompletableFuture<Void> order(MethodDescriptor<Q, R> method, Q request) {
        return offLoop(link.call(method, request).thenAccept(reply -> {}));
    }
}
