package io.millrace.kafka.apis.admin;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.admin.LogLevelAdmin;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeConfigsRequest;
import io.millrace.kafka.messages.DescribeConfigsRequest.DescribeConfigsResource;
import io.millrace.kafka.messages.DescribeConfigsResponse;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsResourceResult;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsResult;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsSynonym;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

public final class DescribeConfigsHandler implements ApiHandler<DescribeConfigsRequest> {
    /** A response can be thousands of times the size of its request. This is enough for about 25,000 topics. */
    private static final int MAX_RESPONSE_BYTES = 48 << 20;

    private static final int FIXED_BYTES_PER_ENTRY = 12;

    private final ConfigAdmin admin;
    private final LogLevelAdmin logLevels;
    private final RequestScheduler scheduler;

    public DescribeConfigsHandler(ConfigAdmin admin, LogLevelAdmin logLevels, RequestScheduler scheduler) {
        this.admin = admin;
        this.logLevels = logLevels;
        this.scheduler = scheduler;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_CONFIGS, DescribeConfigsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DescribeConfigsRequest request, RequestContext context) {
        // Listing loggers may block, so it comes first, once for each broker that is named.
        var loggers = new HashMap<String, CompletableFuture<Outcome<List<ConfigEntry>>>>();
        for (DescribeConfigsResource wanted : request.resources()) {
            if (wanted.resourceType() == ConfigCodes.BROKER_LOGGER) {
                loggers.computeIfAbsent(wanted.resourceName(), id -> logLevels.describe(context.permissions(), id));
            }
        }
        return loggers.isEmpty()
                ? describeAll(request, context, loggers)
                : Futures.whenAll(loggers.values())
                        .thenComposeAsync(listed -> describeAll(request, context, loggers), context.loop());
    }

    private CompletableFuture<KafkaResponse> describeAll(
            DescribeConfigsRequest request,
            RequestContext context,
            Map<String, CompletableFuture<Outcome<List<ConfigEntry>>>> loggers) {
        return scheduler.run(context.sasl(), checkpoint -> {
            var results = new Results(request, context, loggers);
            var described = new ArrayList<DescribeConfigsResult>();
            for (DescribeConfigsResource wanted : request.resources()) {
                checkpoint.run();
                described.add(results.describe(wanted));
            }
            return KafkaResponse.of(new DescribeConfigsResponse().results(described));
        });
    }

    private final class Results {
        private final DescribeConfigsRequest request;
        private final RequestContext context;
        private final Map<String, CompletableFuture<Outcome<List<ConfigEntry>>>> loggers;
        /** Most entries are the same for all topics. */
        private final Map<ConfigEntry, DescribeConfigsResourceResult> shared = new HashMap<>();

        private long responseBytes;

        Results(
                DescribeConfigsRequest request,
                RequestContext context,
                Map<String, CompletableFuture<Outcome<List<ConfigEntry>>>> loggers) {
            this.loggers = loggers;
            this.request = request;
            this.context = context;
        }

        DescribeConfigsResult describe(DescribeConfigsResource wanted) {
            Outcome<List<ConfigEntry>> outcome = responseBytes > MAX_RESPONSE_BYTES
                    ? Outcome.refused(
                            ErrorCode.POLICY_VIOLATION, "The response is full; describe fewer resources at once.")
                    : entriesOf(wanted);
            return new DescribeConfigsResult()
                    .resourceType(wanted.resourceType())
                    .resourceName(wanted.resourceName())
                    .errorCode(KafkaErrors.code(outcome.error(), context))
                    .errorMessage(KafkaErrors.message(outcome))
                    .configs(
                            outcome.isOk()
                                    ? outcome.value().stream().map(this::add).toList()
                                    : List.of());
        }

        private Outcome<List<ConfigEntry>> entriesOf(DescribeConfigsResource wanted) {
            List<String> names = requireNonNullElse(wanted.configurationKeys(), List.of());
            return wanted.resourceType() == ConfigCodes.BROKER_LOGGER
                    ? requireNonNull(loggers.get(wanted.resourceName()))
                            .join()
                            .map(all -> ConfigEntry.named(all, names))
                    : ConfigCodes.resource(wanted.resourceType(), wanted.resourceName())
                            .flatMap(resource -> admin.describe(context.permissions(), resource, names));
        }

        private DescribeConfigsResourceResult add(ConfigEntry entry) {
            DescribeConfigsResourceResult result = shared.computeIfAbsent(entry, this::translate);
            responseBytes += FIXED_BYTES_PER_ENTRY
                    + (long) entry.name().length()
                    + requireNonNullElse(result.value(), "").length()
                    + requireNonNullElse(result.documentation(), "").length();
            for (DescribeConfigsSynonym synonym : result.synonyms()) {
                responseBytes += synonym.name().length()
                        + (long) requireNonNullElse(synonym.value(), "").length();
            }
            return result;
        }

        private DescribeConfigsResourceResult translate(ConfigEntry entry) {
            return new DescribeConfigsResourceResult()
                    .name(entry.name())
                    .value(entry.value())
                    .readOnly(entry.readOnly())
                    .isSensitive(entry.isSensitive())
                    .configSource(ConfigCodes.of(entry.source()))
                    .configType(ConfigCodes.of(entry.type()))
                    .documentation(request.includeDocumentation() ? entry.documentation() : null)
                    .synonyms(entry.synonyms().stream()
                            .filter(synonym -> request.includeSynonyms())
                            .map(synonym -> new DescribeConfigsSynonym()
                                    .name(synonym.name())
                                    .value(synonym.value())
                                    .source(ConfigCodes.of(synonym.source())))
                            .toList());
        }
    }
}
