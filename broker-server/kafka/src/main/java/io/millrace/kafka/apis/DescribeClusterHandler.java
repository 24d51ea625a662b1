package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.DescribeClusterRequest;
import io.millrace.kafka.messages.DescribeClusterResponse;
import io.millrace.kafka.messages.DescribeClusterResponse.DescribeClusterBroker;
import io.millrace.metadata.ErrorCode;
import java.util.List;
import java.util.concurrent.CompletableFuture;

final class DescribeClusterHandler implements Handler<DescribeClusterRequest> {
    private static final int BROKERS = 1;
    private static final int CONTROLLERS = 2;

    private final BrokerCore core;

    DescribeClusterHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(DescribeClusterRequest request, Call call) {
        return Reply.now(
                switch (request.endpointType()) {
                    case BROKERS -> describe(request, new ClusterView(core.image(), call.listenerName()), call);
                    case CONTROLLERS ->
                        failure(ErrorCode.MISMATCHED_ENDPOINT_TYPE, "This is a broker's listener, not a controller's.");
                    default ->
                        failure(
                                ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
                                "There is no endpoint type " + request.endpointType() + ".");
                });
    }

    private DescribeClusterResponse describe(DescribeClusterRequest request, ClusterView cluster, Call call) {
        List<ClusterView.Node> nodes = request.includeFencedBrokers() ? cluster.nodes() : cluster.liveNodes();
        var response = new DescribeClusterResponse()
                .clusterId(core.clusterId())
                .controllerId(cluster.controllerId(core.nodeId()))
                .brokers(nodes.stream().map(DescribeClusterHandler::broker).toList());
        return request.includeClusterAuthorizedOperations()
                ? response.clusterAuthorizedOperations(call.rights().operationsOnCluster())
                : response;
    }

    private static DescribeClusterBroker broker(ClusterView.Node node) {
        return new DescribeClusterBroker()
                .brokerId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack())
                .isFenced(node.isFenced());
    }

    private static DescribeClusterResponse failure(ErrorCode error, String message) {
        return new DescribeClusterResponse().errorCode(error.kafkaCode()).errorMessage(message);
    }
}
