package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.ConfigAdmin.Alteration;
import io.millrace.core.settings.ConfigEdit;
import io.millrace.core.settings.ConfigEdit.Operation;
import io.millrace.kafka.messages.AlterConfigsRequest;
import io.millrace.kafka.messages.AlterConfigsRequest.AlterConfigsResource;
import io.millrace.kafka.messages.AlterConfigsResponse;
import io.millrace.kafka.messages.AlterConfigsResponse.AlterConfigsResourceResponse;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Replaces all of a resource's configs. */
final class AlterConfigsHandler implements Handler<AlterConfigsRequest> {
    private final BrokerCore core;

    AlterConfigsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(AlterConfigsRequest request, Call call) {
        return ConfigChanges.run(
                        core,
                        call.rights(),
                        request.resources(),
                        wanted -> translate(wanted, request.validateOnly()),
                        (wanted, outcome) -> new AlterConfigsResourceResponse()
                                .resourceType(wanted.resourceType())
                                .resourceName(wanted.resourceName())
                                .errorCode(Errors.code(outcome.error(), call))
                                .errorMessage(Errors.message(outcome)))
                .thenApply(results -> Reply.of(new AlterConfigsResponse().responses(results)));
    }

    private static Outcome<Alteration> translate(AlterConfigsResource wanted, boolean validateOnly) {
        List<ConfigEdit> edits = wanted.configs().stream()
                .map(config -> new ConfigEdit(config.name(), Operation.SET, config.value()))
                .toList();
        return ConfigCodes.resource(wanted.resourceType(), wanted.resourceName())
                .map(resource -> new Alteration(resource, edits, true, validateOnly));
    }
}
