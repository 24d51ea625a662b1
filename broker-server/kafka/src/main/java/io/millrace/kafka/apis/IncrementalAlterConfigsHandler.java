package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.ConfigAdmin.Alteration;
import io.millrace.core.settings.ConfigEdit;
import io.millrace.core.settings.ConfigEdit.Operation;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest.AlterConfigsResource;
import io.millrace.kafka.messages.IncrementalAlterConfigsResponse;
import io.millrace.kafka.messages.IncrementalAlterConfigsResponse.AlterConfigsResourceResponse;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Changes some of a resource's configs. */
final class IncrementalAlterConfigsHandler implements Handler<IncrementalAlterConfigsRequest> {
    /** In the order of their numbers. */
    private static final List<Operation> OPERATIONS =
            List.of(Operation.SET, Operation.DELETE, Operation.APPEND, Operation.SUBTRACT);

    private final BrokerCore core;

    IncrementalAlterConfigsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(IncrementalAlterConfigsRequest request, Call call) {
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
                .thenApply(results -> Reply.of(new IncrementalAlterConfigsResponse().responses(results)));
    }

    private static Outcome<Alteration> translate(AlterConfigsResource wanted, boolean validateOnly) {
        var edits = new ArrayList<ConfigEdit>();
        for (var config : wanted.configs()) {
            int code = config.configOperation();
            if (code < 0 || code >= OPERATIONS.size()) {
                return Outcome.refused(ErrorCode.INVALID_REQUEST, "There is no config operation " + code + ".");
            }
            edits.add(new ConfigEdit(config.name(), OPERATIONS.get(code), config.value()));
        }
        return ConfigCodes.resource(wanted.resourceType(), wanted.resourceName())
                .map(resource -> new Alteration(resource, edits, false, validateOnly));
    }
}
