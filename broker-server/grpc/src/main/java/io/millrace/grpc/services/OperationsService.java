package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.authorized.AuthorizedStats;
import io.millrace.core.health.ClusterHealth;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.stats.BrokerStats;
import io.millrace.grpc.call.CallIdentity;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.v1.BalanceRequest;
import io.millrace.v1.BalanceResponse;
import io.millrace.v1.CheckDecommissionRequest;
import io.millrace.v1.CheckDecommissionResponse;
import io.millrace.v1.CheckStopRequest;
import io.millrace.v1.CheckStopResponse;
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
import io.millrace.v1.DrainBrokerRequest;
import io.millrace.v1.DrainBrokerResponse;
import io.millrace.v1.OperationsServiceGrpc;
import io.millrace.v1.ReleaseTopicRequest;
import io.millrace.v1.ReleaseTopicResponse;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.OperationsService: the balancer, drains, and checks of health. */
public final class OperationsService extends OperationsServiceGrpc.OperationsServiceImplBase {
    private final GrpcCalls calls;
    private final MetadataCache metadata;
    private final ReplicaAdmin replicas;
    private final ClusterHealth health;
    private final ClusterHealth.PeerProbe peers;
    private final BrokerStats stats;
    private final AuthorizedStats authorizedStats;
    private final String listenerName;

    public OperationsService(
            GrpcCalls calls,
            MetadataCache metadata,
            ReplicaAdmin replicas,
            ClusterHealth health,
            ClusterHealth.PeerProbe peers,
            BrokerStats stats,
            AuthorizedStats authorizedStats,
            String listenerName) {
        this.stats = stats;
        this.authorizedStats = authorizedStats;
        this.calls = calls;
        this.metadata = metadata;
        this.replicas = replicas;
        this.health = health;
        this.peers = peers;
        this.listenerName = listenerName;
    }

    @Override
    public void describeBalance(DescribeBalanceRequest request, StreamObserver<DescribeBalanceResponse> responses) {
        calls.answer(
                responses,
                call -> health.describeBalance(call.permissions(), call.loop(), call.timeoutMs()),
                OperationsMessages::balance);
    }

    @Override
    public void balance(BalanceRequest request, StreamObserver<BalanceResponse> responses) {
        calls.answer(
                responses,
                call -> replicas.rebalance(call.permissions(), call.timeoutMs()),
                done -> BalanceResponse.getDefaultInstance());
    }

    @Override
    public void releaseTopic(ReleaseTopicRequest request, StreamObserver<ReleaseTopicResponse> responses) {
        calls.answer(
                responses,
                call -> replicas.release(call.permissions(), request.getTopic(), call.timeoutMs()),
                done -> ReleaseTopicResponse.getDefaultInstance());
    }

    @Override
    public void drainBroker(DrainBrokerRequest request, StreamObserver<DrainBrokerResponse> responses) {
        Outcome<Integer> brokerId = RequestFields.required(request.hasBrokerId(), request.getBrokerId(), "broker_id");
        calls.answer(
                responses,
                call -> replicas.drain(call.permissions(), brokerId, !request.getCancel(), call.timeoutMs()),
                done -> DrainBrokerResponse.getDefaultInstance());
    }

    @Override
    public void describeDrain(DescribeDrainRequest request, StreamObserver<DescribeDrainResponse> responses) {
        Outcome<Integer> brokerId = RequestFields.required(request.hasBrokerId(), request.getBrokerId(), "broker_id");
        calls.answer(
                responses,
                call -> health.describeDrain(call.permissions(), brokerId, call.loop(), call.timeoutMs()),
                counts -> DescribeDrainResponse.newBuilder()
                        .setBroker(OperationsMessages.share(counts))
                        .setLeavingCount(counts.leaving())
                        .build());
    }

    @Override
    public void checkStop(CheckStopRequest request, StreamObserver<CheckStopResponse> responses) {
        Outcome<Integer> nodeId = RequestFields.required(request.hasNodeId(), request.getNodeId(), "node_id");
        calls.answer(
                responses,
                call -> health.checkStop(call.permissions(), nodeId, call.loop(), call.timeoutMs()),
                OperationsMessages::verdict);
    }

    @Override
    public void checkDecommission(
            CheckDecommissionRequest request, StreamObserver<CheckDecommissionResponse> responses) {
        Outcome<Integer> nodeId = RequestFields.required(request.hasNodeId(), request.getNodeId(), "node_id");
        calls.answer(
                responses,
                call -> health.checkDecommission(call.permissions(), nodeId, call.loop(), call.timeoutMs()),
                roles -> CheckDecommissionResponse.newBuilder()
                        .setBroker(roles.isBroker())
                        .setVoter(roles.isVoter())
                        .build());
    }

    @Override
    public void describeHealth(DescribeHealthRequest request, StreamObserver<DescribeHealthResponse> responses) {
        calls.answer(
                responses,
                call -> health.describeHealth(
                        call.permissions(), peers, call.loop(), call.deadline().remainingMs()),
                report -> OperationsMessages.health(report, listenerName));
    }

    @Override
    public void describeNode(DescribeNodeRequest request, StreamObserver<DescribeNodeResponse> responses) {
        calls.answer(
                responses,
                call -> health.describeNode(
                        call.permissions(), CallIdentity.current().authenticator()),
                node -> OperationsMessages.node(metadata, node));
    }

    @Override
    public void describeLoad(DescribeLoadRequest request, StreamObserver<DescribeLoadResponse> responses) {
        calls.answer(
                responses,
                call -> CompletableFuture.completedFuture(authorizedStats.of(call.permissions())),
                visible -> LoadMessages.load(metadata.nodeId(), stats, visible));
    }
}
