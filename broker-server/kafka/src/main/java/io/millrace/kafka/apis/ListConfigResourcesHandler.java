package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE_CONFIGS;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.Done;
import io.millrace.kafka.messages.ListConfigResourcesRequest;
import io.millrace.kafka.messages.ListConfigResourcesResponse;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ConfigResource;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

final class ListConfigResourcesHandler implements Handler<ListConfigResourcesRequest> {
    private final BrokerCore core;

    ListConfigResourcesHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(ListConfigResourcesRequest request, Call call) {
        // Version 0 lists subscriptions to clients' metrics, and nothing else.
        List<Byte> wanted = call.version() == 0 ? List.of(ConfigCodes.CLIENT_METRICS) : request.resourceTypes();
        var response = new ListConfigResourcesResponse();
        Outcome<Done> allowed = call.rights().onCluster(DESCRIBE_CONFIGS);
        if (!allowed.isOk()) {
            response.errorCode(allowed.error().kafkaCode());
        } else if (wanted.stream().allMatch(ListConfigResourcesHandler::isKnown)) {
            response.configResources(Arrays.stream(ConfigResource.Type.values())
                    .filter(type -> wanted.isEmpty() || wanted.contains(ConfigCodes.of(type)))
                    .flatMap(type -> core.configs().list(type).stream())
                    .filter(call.rights()::sees)
                    .map(resource -> new ListConfigResourcesResponse.ConfigResource()
                            .resourceType(ConfigCodes.of(resource.type()))
                            .resourceName(resource.name()))
                    .toList());
        } else {
            response.errorCode(ErrorCode.UNSUPPORTED_VERSION.kafkaCode());
        }
        return CompletableFuture.completedFuture(Reply.of(response));
    }

    private static boolean isKnown(byte type) {
        return type == ConfigCodes.BROKER_LOGGER
                || type == ConfigCodes.CLIENT_METRICS
                || ConfigCodes.resourceType(type).isOk();
    }
}
