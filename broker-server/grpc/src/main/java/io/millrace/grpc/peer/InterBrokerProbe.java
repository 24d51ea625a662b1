package io.millrace.grpc.peer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.millrace.core.health.ClusterHealth;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.net.Connector;
import io.millrace.v1.DescribeNodeRequest;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.OperationsServiceGrpc;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Checks, for DescribeHealth, that another broker answers DescribeNode on its inter-broker listener. */
public final class InterBrokerProbe implements ClusterHealth.PeerProbe {
    private static final int PEER_TIMEOUT_MS = 2_000;

    private final MetadataCache metadata;
    private final PeerChannels channels;
    private final String listenerName;

    public InterBrokerProbe(MetadataCache metadata, PeerChannels channels, String listenerName) {
        this.metadata = metadata;
        this.channels = channels;
        this.listenerName = listenerName;
    }

    private static String describe(Status failure) {
        String rejection = Connector.authenticationFailureIn(failure);
        if (rejection != null) {
            return "refuses authentication: " + rejection + ".";
        }
        return failure.getCode() == Status.Code.DEADLINE_EXCEEDED ? "does not answer." : "takes no connection.";
    }

    @Override
    public CompletableFuture<Optional<String>> probe(RegisteredBroker broker) {
        if (broker.registration().interBrokerAddress().equals(broker.endpoint(listenerName))) {
            // The client tries the addresses of its own listener itself.
            return completedFuture(Optional.empty());
        }
        String route = "From broker " + metadata.nodeId() + ", "
                + broker.registration().interBrokerAddress();
        var failure = new CompletableFuture<Optional<String>>();
        OperationsServiceGrpc.newStub(channels.to(broker))
                .withDeadlineAfter(PEER_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                .describeNode(DescribeNodeRequest.getDefaultInstance(), new StreamObserver<>() {
                    @Override
                    public void onNext(DescribeNodeResponse node) {
                        if (!node.getClusterId().equals(metadata.clusterId())) {
                            failure.complete(Optional.of(route + " reaches another cluster."));
                        } else if (node.getNodeId() != broker.id()) {
                            failure.complete(Optional.of(route + " reaches broker " + node.getNodeId() + "."));
                        }
                    }

                    @Override
                    public void onError(Throwable thrown) {
                        failure.complete(Optional.of(route + " " + describe(Status.fromThrowable(thrown))));
                    }

                    @Override
                    public void onCompleted() {
                        failure.complete(Optional.empty());
                    }
                });
        return failure;
    }
}
