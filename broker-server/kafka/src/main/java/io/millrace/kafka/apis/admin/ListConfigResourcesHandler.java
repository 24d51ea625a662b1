package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.DESCRIBE_CONFIGS;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.kafka.messages.ListConfigResourcesRequest;
import io.millrace.kafka.messages.ListConfigResourcesResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.ConfigResource;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

public final class ListConfigResourcesHandler implements ApiHandler<ListConfigResourcesRequest> {
    private final BrokerServer core;

    public ListConfigResourcesHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ListConfigResourcesRequest request, RequestContext context) {
        // Version 0 lists subscriptions to clients' metrics, and nothing else.
        List<Byte> wanted = context.version() == 0 ? List.of(ConfigCodes.CLIENT_METRICS) : request.resourceTypes();
        var response = new ListConfigResourcesResponse();
        Outcome<Done> allowed = context.permissions().onCluster(DESCRIBE_CONFIGS);
        if (!allowed.isOk()) {
            response.errorCode(allowed.error().kafkaCode());
        } else if (wanted.stream().allMatch(ListConfigResourcesHandler::isKnown)) {
            response.configResources(Arrays.stream(ConfigResource.Type.values())
                    .filter(type -> wanted.isEmpty() || wanted.contains(ConfigCodes.of(type)))
                    .flatMap(type -> core.configs().list(type).stream())
                    .filter(context.permissions()::sees)
                    .map(resource -> new ListConfigResourcesResponse.ConfigResource()
                            .resourceType(ConfigCodes.of(resource.type()))
                            .resourceName(resource.name()))
                    .toList());
        } else {
            response.errorCode(ErrorCode.UNSUPPORTED_VERSION.kafkaCode());
        }
        return CompletableFuture.completedFuture(KafkaResponse.of(response));
    }

    private static boolean isKnown(byte type) {
        return type == ConfigCodes.BROKER_LOGGER
                || type == ConfigCodes.CLIENT_METRICS
                || ConfigCodes.resourceType(type).isOk();
    }
}
