package io.millrace.kafka.apis.admin;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.admin.ConfigAdmin.Alteration;
import io.millrace.core.admin.LogLevelAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterConfigsRequest;
import io.millrace.kafka.messages.AlterConfigsResponse;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest;
import io.millrace.kafka.messages.IncrementalAlterConfigsResponse;
import io.millrace.kafka.messages.ListConfigResourcesRequest;
import io.millrace.kafka.messages.ListConfigResourcesResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.ConfigResource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Changes configs, and lists the resources that have them. Each resource of a change succeeds or fails alone. */
public final class ConfigHandlers {
    /** Indexed by their numbers in IncrementalAlterConfigs. */
    private static final List<Operation> OPERATIONS =
            List.of(Operation.SET, Operation.DELETE, Operation.APPEND, Operation.SUBTRACT);

    /** One resource of a request, as the protocol names it. */
    private record Change(
            byte type, String name, Outcome<List<ConfigEdit>> edits, boolean replace, boolean validateOnly) {
        List<Object> resource() {
            return List.of(type, name);
        }
    }

    private final ConfigAdmin admin;
    private final LogLevelAdmin logLevels;

    public ConfigHandlers(ConfigAdmin admin, LogLevelAdmin logLevels) {
        this.logLevels = logLevels;
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.ALTER_CONFIGS, AlterConfigsRequest::read, this::replace);
        table.serve(ApiKey.INCREMENTAL_ALTER_CONFIGS, IncrementalAlterConfigsRequest::read, this::edit);
        table.serveWhenShardHasTime(ApiKey.LIST_CONFIG_RESOURCES, ListConfigResourcesRequest::read, this::list);
    }

    private CompletableFuture<KafkaResponse> replace(AlterConfigsRequest request, RequestContext context) {
        return alter(
                        request.resources(),
                        context,
                        wanted -> replacement(wanted, request.validateOnly()),
                        (wanted, outcome) -> new AlterConfigsResponse.AlterConfigsResourceResponse()
                                .resourceType(wanted.resourceType())
                                .resourceName(wanted.resourceName())
                                .errorCode(KafkaErrors.code(outcome.error(), context))
                                .errorMessage(KafkaErrors.message(outcome)))
                .thenApply(results -> KafkaResponse.of(new AlterConfigsResponse().responses(results)));
    }

    private CompletableFuture<KafkaResponse> edit(IncrementalAlterConfigsRequest request, RequestContext context) {
        return alter(
                        request.resources(),
                        context,
                        wanted -> new Change(
                                wanted.resourceType(),
                                wanted.resourceName(),
                                edits(wanted),
                                false,
                                request.validateOnly()),
                        (wanted, outcome) -> new IncrementalAlterConfigsResponse.AlterConfigsResourceResponse()
                                .resourceType(wanted.resourceType())
                                .resourceName(wanted.resourceName())
                                .errorCode(KafkaErrors.code(outcome.error(), context))
                                .errorMessage(KafkaErrors.message(outcome)))
                .thenApply(results -> KafkaResponse.of(new IncrementalAlterConfigsResponse().responses(results)));
    }

    private CompletableFuture<KafkaResponse> list(ListConfigResourcesRequest request, RequestContext context) {
        // Version 0 lists client metrics subscriptions (KIP-714), and nothing else.
        List<Byte> wanted = context.version() == 0 ? List.of(ConfigCodes.CLIENT_METRICS) : request.resourceTypes();
        List<ConfigResource.Type> types = Arrays.stream(ConfigResource.Type.values())
                .filter(type -> wanted.isEmpty() || wanted.contains(ConfigCodes.of(type)))
                .toList();
        Outcome<List<ConfigResource>> found = admin.list(context.permissions(), types);
        if (found.isOk() && !wanted.stream().allMatch(ConfigHandlers::isKnownType)) {
            found = Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "The request names an unknown resource type.");
        }
        return KafkaResponse.now(new ListConfigResourcesResponse()
                .errorCode(found.error().kafkaCode())
                .configResources(found.orElse(List.of()).stream()
                        .map(resource -> new ListConfigResourcesResponse.ConfigResource()
                                .resourceType(ConfigCodes.of(resource.type()))
                                .resourceName(resource.name()))
                        .toList()));
    }

    /** A resource that is named more than once is left unchanged. */
    private <T, R> CompletableFuture<List<R>> alter(
            List<T> items, RequestContext context, Function<T, Change> decode, BiFunction<T, Outcome<?>, R> toResult) {
        Map<List<Object>, Long> mentions = items.stream().map(decode).collect(groupingBy(Change::resource, counting()));
        return Futures.map(items, item -> {
            Change change = decode.apply(item);
            Outcome<List<ConfigEdit>> edits = mentions.getOrDefault(change.resource(), 0L) > 1
                    ? Outcome.refused(ErrorCode.INVALID_REQUEST, "The request names this resource more than once.")
                    : change.edits();
            return edits.then(() -> apply(change, edits.value(), context.permissions()))
                    .thenApply(outcome -> toResult.apply(item, outcome));
        });
    }

    private CompletableFuture<Outcome<Done>> apply(Change change, List<ConfigEdit> edits, Permissions permissions) {
        if (change.type() == ConfigCodes.BROKER_LOGGER) {
            return logLevels.alter(permissions, change.name(), edits, change.replace(), change.validateOnly());
        }
        Outcome<Alteration> alteration = ConfigCodes.resource(change.type(), change.name())
                .map(resource -> new Alteration(resource, edits, change.replace(), change.validateOnly()));
        return alteration
                .then(() -> admin.alter(permissions, alteration.value(), ApiHandler.NO_TIMEOUT))
                .thenApply(altered -> altered.and(Done.OK));
    }

    private static Change replacement(AlterConfigsRequest.AlterConfigsResource wanted, boolean validateOnly) {
        List<ConfigEdit> edits = wanted.configs().stream()
                .map(config -> new ConfigEdit(config.name(), Operation.SET, config.value()))
                .toList();
        return new Change(wanted.resourceType(), wanted.resourceName(), Outcome.ok(edits), true, validateOnly);
    }

    private static Outcome<List<ConfigEdit>> edits(IncrementalAlterConfigsRequest.AlterConfigsResource wanted) {
        var edits = new ArrayList<ConfigEdit>();
        for (var config : wanted.configs()) {
            int code = config.configOperation();
            if (code < 0 || code >= OPERATIONS.size()) {
                return Outcome.refused(ErrorCode.INVALID_REQUEST, "There is no config operation " + code + ".");
            }
            edits.add(new ConfigEdit(config.name(), OPERATIONS.get(code), config.value()));
        }
        return Outcome.ok(edits);
    }

    private static boolean isKnownType(byte type) {
        return type == ConfigCodes.BROKER_LOGGER
                || type == ConfigCodes.CLIENT_METRICS
                || ConfigCodes.resourceType(type).isOk();
    }
}
