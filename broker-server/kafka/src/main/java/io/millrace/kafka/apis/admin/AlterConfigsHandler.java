package io.millrace.kafka.apis.admin;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ConfigAdmin.Alteration;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.kafka.messages.AlterConfigsRequest;
import io.millrace.kafka.messages.AlterConfigsRequest.AlterConfigsResource;
import io.millrace.kafka.messages.AlterConfigsResponse;
import io.millrace.kafka.messages.AlterConfigsResponse.AlterConfigsResourceResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Replaces all of a resource's configs. */
public final class AlterConfigsHandler implements ApiHandler<AlterConfigsRequest> {
    private final BrokerServer core;

    public AlterConfigsHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(AlterConfigsRequest request, RequestContext context) {
        return ConfigChanges.run(
                        core,
                        context.permissions(),
                        request.resources(),
                        wanted -> translate(wanted, request.validateOnly()),
                        (wanted, outcome) -> new AlterConfigsResourceResponse()
                                .resourceType(wanted.resourceType())
                                .resourceName(wanted.resourceName())
                                .errorCode(KafkaErrors.code(outcome.error(), context))
                                .errorMessage(KafkaErrors.message(outcome)))
                .thenApply(results -> KafkaResponse.of(new AlterConfigsResponse().responses(results)));
    }

    private static Outcome<Alteration> translate(AlterConfigsResource wanted, boolean validateOnly) {
        List<ConfigEdit> edits = wanted.configs().stream()
                .map(config -> new ConfigEdit(config.name(), Operation.SET, config.value()))
                .toList();
        return ConfigCodes.resource(wanted.resourceType(), wanted.resourceName())
                .map(resource -> new Alteration(resource, edits, true, validateOnly));
    }
}
