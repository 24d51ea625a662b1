package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Address;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.Deadline;
import io.millrace.core.health.BrokerReplicaCounts;
import io.millrace.core.health.LiveNodes;
import io.millrace.core.health.LivenessCheck;
import io.millrace.core.health.PartitionHealth;
import io.millrace.core.health.UnreplicatedTopic;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.net.Connector;
import io.millrace.v1.BrokerHealth;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeRequest;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.OperationsServiceGrpc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Gathers the answer to DescribeHealth. Each part that may hang has a time-out of its own. */
final class HealthReporter {
    private static final int PEER_TIMEOUT_MS = 2_000;
    private static final int PLAN_TIMEOUT_MS = 5_000;

    private final BrokerServer core;
    private final PeerChannels channels;
    private final String listenerName;

    HealthReporter(BrokerServer core, PeerChannels channels, String listenerName) {
        this.core = core;
        this.channels = channels;
        this.listenerName = listenerName;
    }

    CompletableFuture<DescribeHealthResponse> take(CallContext call) {
        Deadline deadline = call.deadline();
        var peerFailures = new HashMap<Integer, CompletableFuture<Optional<String>>>();
        for (RegisteredBroker broker : core.image().brokers()) {
            // The caller tries the address on its own listener itself.
            if (broker.isActive()
                    && !broker.registration().interBrokerAddress().equals(broker.endpoint(listenerName))) {
                peerFailures.put(broker.id(), visit(broker));
            }
        }
        return LivenessCheck.run(core, call.loop(), deadline.remainingMs())
                .thenCompose(rollCall -> holds(rollCall, deadline, call.permissions())
                        .thenCombineAsync(
                                Futures.all(List.copyOf(peerFailures.values())),
                                (holds, visited) -> report(rollCall, holds, peerFailures, call.permissions()),
                                call.loop()));
    }

    private CompletableFuture<List<String>> holds(
            Outcome<LiveNodes> rollCall, Deadline deadline, Permissions permissions) {
        if (!rollCall.isOk()) {
            return completedFuture(List.of());
        }
        return core.replicaAdmin()
                .balance(true, Math.max(1, Math.min(PLAN_TIMEOUT_MS, deadline.remainingMs())))
                .thenApply(plan -> plan.isOk()
                        ? plan.value().visibleHolds(permissions::seesTopic)
                        : List.of("It is not known whether repair or a drain is held back: " + plan.message()));
    }

    private DescribeHealthResponse report(
            Outcome<LiveNodes> rollCall,
            List<String> holds,
            Map<Integer, CompletableFuture<Optional<String>>> peerFailures,
            Permissions permissions) {
        ClusterImage image = core.image();
        var partitions = PartitionHealth.of(image);
        var reply = DescribeHealthResponse.newBuilder()
                .setOffline(OperationsMessages.sample(partitions.offline(), permissions))
                .setUnderMinIsr(OperationsMessages.sample(partitions.underMinIsr(), permissions))
                .setUnderReplicated(OperationsMessages.sample(partitions.underReplicated(), permissions))
                .addAllHolds(holds);
        if (rollCall.isOk()) {
            reply.addAllVoters(OperationsMessages.voters(rollCall.value()));
            OperationsMessages.addSingleReplicas(reply, UnreplicatedTopic.in(image), permissions);
        } else {
            reply.setQuorumFailure(rollCall.message());
        }
        for (BrokerReplicaCounts share : BrokerReplicaCounts.of(image)) {
            RegisteredBroker broker = share.broker();
            var health = BrokerHealth.newBuilder().setShare(OperationsMessages.share(share));
            Address address = broker.endpoint(listenerName);
            if (address != null) {
                health.setAddress(address.toString());
            }
            var visit = peerFailures.get(broker.id());
            if (visit != null && broker.isActive()) {
                visit.join().ifPresent(health::setPeerFailure);
            }
            reply.addBrokers(health);
        }
        return reply.build();
    }

    private static String inWords(Status failure) {
        String rejection = Connector.authenticationFailureIn(failure);
        if (rejection != null) {
            return "cannot be signed in to: " + rejection + ".";
        }
        return failure.getCode() == Status.Code.DEADLINE_EXCEEDED ? "does not answer." : "takes no connection.";
    }

    /** Empty if that very broker answers. */
    private CompletableFuture<Optional<String>> visit(RegisteredBroker broker) {
        String way =
                "From broker " + core.nodeId() + ", " + broker.registration().interBrokerAddress();
        var failure = new CompletableFuture<Optional<String>>();
        OperationsServiceGrpc.newStub(channels.to(broker))
                .withDeadlineAfter(PEER_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                .describeNode(DescribeNodeRequest.getDefaultInstance(), new StreamObserver<>() {
                    @Override
                    public void onNext(DescribeNodeResponse node) {
                        if (!node.getClusterId().equals(core.clusterId())) {
                            failure.complete(Optional.of(way + " reaches another cluster."));
                        } else if (node.getNodeId() != broker.id()) {
                            failure.complete(Optional.of(way + " reaches broker " + node.getNodeId() + "."));
                        }
                    }

                    @Override
                    public void onError(Throwable thrown) {
                        failure.complete(Optional.of(way + " " + inWords(Status.fromThrowable(thrown))));
                    }

                    @Override
                    public void onCompleted() {
                        failure.complete(Optional.empty());
                    }
                });
        return failure;
    }
}
