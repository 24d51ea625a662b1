package io.millrace.kafka.apis.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeClusterRequest;
import io.millrace.kafka.messages.DescribeClusterResponse;
import io.millrace.kafka.messages.DescribeClusterResponse.DescribeClusterBroker;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;

public final class DescribeClusterHandler implements ApiHandler<DescribeClusterRequest> {
    private static final int BROKERS = 1;
    private static final int CONTROLLERS = 2;

    private final MetadataCache metadata;

    public DescribeClusterHandler(MetadataCache metadata) {
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_CLUSTER, DescribeClusterRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DescribeClusterRequest request, RequestContext context) {
        return KafkaResponse.now(
                switch (request.endpointType()) {
                    case BROKERS -> describe(request, context);
                    case CONTROLLERS ->
                        failure(ErrorCode.MISMATCHED_ENDPOINT_TYPE, "This is a broker's listener, not a controller's.");
                    default ->
                        failure(
                                ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
                                "There is no endpoint type " + request.endpointType() + ".");
                });
    }

    private DescribeClusterResponse describe(DescribeClusterRequest request, RequestContext context) {
        var visible = VisibleMetadata.of(metadata, context.permissions());
        var cluster = new ListenerView(visible.image(), context.listenerName());
        List<ListenerView.BrokerEndpoint> nodes =
                request.includeFencedBrokers() ? cluster.nodes() : cluster.liveNodes();
        var response = new DescribeClusterResponse()
                .clusterId(metadata.clusterId())
                .controllerId(cluster.controllerId(metadata.nodeId()))
                .brokers(nodes.stream().map(DescribeClusterHandler::broker).toList());
        return request.includeClusterAuthorizedOperations()
                ? response.clusterAuthorizedOperations(visible.authorizedClusterOperations())
                : response;
    }

    private static DescribeClusterBroker broker(ListenerView.BrokerEndpoint node) {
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
