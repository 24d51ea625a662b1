package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.ALTER;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;

import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerServer;
import io.millrace.core.health.BrokerReplicaCounts;
import io.millrace.core.health.LivenessCheck;
import io.millrace.core.health.SafeToStopCheck;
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
import io.millrace.v1.DescribeNodeRequest;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DrainBrokerRequest;
import io.millrace.v1.DrainBrokerResponse;
import io.millrace.v1.OperationsServiceGrpc;
import io.millrace.v1.ReleaseTopicRequest;
import io.millrace.v1.ReleaseTopicResponse;

/** millrace.v1.OperationsService. Whatever walks every partition runs on the call's loop, and not on the link's. */
final class OperationsService extends OperationsServiceGrpc.OperationsServiceImplBase {
    private final BrokerServer core;
    private final GrpcCalls calls;
    private final HealthReporter survey;

    OperationsService(BrokerServer core, GrpcCalls calls, HealthReporter survey) {
        this.core = core;
        this.calls = calls;
        this.survey = survey;
    }

    @Override
    public void describeBalance(DescribeBalanceRequest request, StreamObserver<DescribeBalanceResponse> replies) {
        calls.answer(
                DESCRIBE,
                replies,
                call -> call.onLoop(core.replicaAdmin().balance(true, call.timeoutMs()))
                        .thenApply(plan ->
                                OperationsMessages.balance(valueOrThrow(plan), core.image(), call.permissions())));
    }

    @Override
    public void balance(BalanceRequest request, StreamObserver<BalanceResponse> replies) {
        calls.answer(
                ALTER,
                replies,
                call -> core.replicaAdmin()
                        .balance(false, call.timeoutMs())
                        .thenApply(outcome -> valueOrThrow(outcome.map(plan -> BalanceResponse.getDefaultInstance()))));
    }

    @Override
    public void releaseTopic(ReleaseTopicRequest request, StreamObserver<ReleaseTopicResponse> replies) {
        calls.answer(
                ALTER,
                replies,
                call -> core.replicaAdmin()
                        .release(request.getTopic(), call.timeoutMs())
                        .thenApply(outcome ->
                                valueOrThrow(outcome.map(done -> ReleaseTopicResponse.getDefaultInstance()))));
    }

    @Override
    public void drainBroker(DrainBrokerRequest request, StreamObserver<DrainBrokerResponse> replies) {
        calls.answer(ALTER, replies, call -> {
            require(request.hasBrokerId(), "Set broker_id");
            return core.replicaAdmin()
                    .drain(request.getBrokerId(), !request.getCancel(), call.timeoutMs())
                    .thenApply(outcome -> valueOrThrow(outcome.map(done -> DrainBrokerResponse.getDefaultInstance())));
        });
    }

    @Override
    public void describeDrain(DescribeDrainRequest request, StreamObserver<DescribeDrainResponse> replies) {
        calls.answer(DESCRIBE, replies, call -> {
            require(request.hasBrokerId(), "Set broker_id");
            return call.onLoop(core.replicaAdmin().currentImage(call.timeoutMs()))
                    .thenApply(image -> {
                        BrokerReplicaCounts share =
                                valueOrThrow(BrokerReplicaCounts.of(request.getBrokerId(), valueOrThrow(image)));
                        return DescribeDrainResponse.newBuilder()
                                .setBroker(OperationsMessages.share(share))
                                .setLeavingCount(share.leaving())
                                .build();
                    });
        });
    }

    @Override
    public void checkStop(CheckStopRequest request, StreamObserver<CheckStopResponse> replies) {
        calls.answer(DESCRIBE, replies, call -> {
            require(request.hasNodeId(), "Set node_id");
            return LivenessCheck.run(core, call.loop(), call.timeoutMs())
                    .thenApply(rollCall -> OperationsMessages.verdict(
                            valueOrThrow(SafeToStopCheck.ofStopped(request.getNodeId(), rollCall)),
                            call.permissions()));
        });
    }

    @Override
    public void checkDecommission(CheckDecommissionRequest request, StreamObserver<CheckDecommissionResponse> replies) {
        calls.answer(DESCRIBE, replies, call -> {
            require(request.hasNodeId(), "Set node_id");
            return LivenessCheck.run(core, call.loop(), call.timeoutMs()).thenApply(rollCall -> {
                SafeToStopCheck.Roles roles =
                        valueOrThrow(SafeToStopCheck.ofRemoved(request.getNodeId(), valueOrThrow(rollCall)));
                return CheckDecommissionResponse.newBuilder()
                        .setBroker(roles.isBroker())
                        .setVoter(roles.isVoter())
                        .build();
            });
        });
    }

    @Override
    public void describeHealth(DescribeHealthRequest request, StreamObserver<DescribeHealthResponse> replies) {
        calls.answer(DESCRIBE, replies, survey::take);
    }

    @Override
    public void describeNode(DescribeNodeRequest request, StreamObserver<DescribeNodeResponse> replies) {
        calls.answer(replies, call -> {
            // Another broker asks this for DescribeHealth.
            if (!CallIdentity.current()
                    .authenticator()
                    .isNode(call.permissions().caller())) {
                Statuses.demand(call.permissions().onCluster(DESCRIBE));
            }
            return core.nodeResources()
                    .thenApply(resources -> OperationsMessages.node(core, resources, call.permissions()));
        });
    }
}
