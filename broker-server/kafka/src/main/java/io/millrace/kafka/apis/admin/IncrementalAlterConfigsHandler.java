package io.millrace.kafka.apis.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ConfigAdmin.Alteration;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest.AlterConfigsResource;
import io.millrace.kafka.messages.IncrementalAlterConfigsResponse;
import io.millrace.kafka.messages.IncrementalAlterConfigsResponse.AlterConfigsResourceResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Changes some of a resource's configs. */
public final class IncrementalAlterConfigsHandler implements ApiHandler<IncrementalAlterConfigsRequest> {
    /** In the order of their numbers. */
    private static final List<Operation> OPERATIONS =
            List.of(Operation.SET, Operation.DELETE, Operation.APPEND, Operation.SUBTRACT);

    private final BrokerServer core;

    public IncrementalAlterConfigsHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(IncrementalAlterConfigsRequest request, RequestContext context) {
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
                .thenApply(results -> KafkaResponse.of(new IncrementalAlterConfigsResponse().responses(results)));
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
