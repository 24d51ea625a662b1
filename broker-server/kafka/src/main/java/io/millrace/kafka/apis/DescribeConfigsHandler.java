package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE_CONFIGS;
import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.BrokerCore;
import io.millrace.core.settings.ConfigEntry;
import io.millrace.kafka.messages.DescribeConfigsRequest;
import io.millrace.kafka.messages.DescribeConfigsRequest.DescribeConfigsResource;
import io.millrace.kafka.messages.DescribeConfigsResponse;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsResourceResult;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsResult;
import io.millrace.kafka.messages.DescribeConfigsResponse.DescribeConfigsSynonym;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

final class DescribeConfigsHandler implements Handler<DescribeConfigsRequest> {
    /** A reply is thousands of times the size of its request. This is enough for about 25,000 topics. */
    private static final int MAX_REPLY_BYTES = 48 << 20;

    private static final int FIXED_BYTES_PER_ENTRY = 12;

    private final BrokerCore core;

    DescribeConfigsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(DescribeConfigsRequest request, Call call) {
        return core.scheduler().run(call.signIn(), checkpoint -> {
            var results = new Results(request, call);
            var described = new ArrayList<DescribeConfigsResult>();
            for (DescribeConfigsResource wanted : request.resources()) {
                checkpoint.run();
                described.add(results.describe(wanted));
            }
            return Reply.of(new DescribeConfigsResponse().results(described));
        });
    }

    private final class Results {
        private final DescribeConfigsRequest request;
        private final Call call;
        /** Most entries are the same for all topics. */
        private final Map<ConfigEntry, DescribeConfigsResourceResult> shared = new HashMap<>();

        private long replyBytes;

        Results(DescribeConfigsRequest request, Call call) {
            this.request = request;
            this.call = call;
        }

        DescribeConfigsResult describe(DescribeConfigsResource wanted) {
            Outcome<List<ConfigEntry>> outcome = replyBytes > MAX_REPLY_BYTES
                    ? Outcome.refused(
                            ErrorCode.POLICY_VIOLATION, "The reply is full; describe fewer resources at once.")
                    : ConfigCodes.resource(wanted.resourceType(), wanted.resourceName())
                            .flatMap(resource -> call.rights()
                                    .onConfigs(DESCRIBE_CONFIGS, resource)
                                    .and(Outcome.ok(resource)))
                            .flatMap(resource -> core.configs()
                                    .describe(resource, requireNonNullElse(wanted.configurationKeys(), List.of())));
            return new DescribeConfigsResult()
                    .resourceType(wanted.resourceType())
                    .resourceName(wanted.resourceName())
                    .errorCode(Errors.code(outcome.error(), call))
                    .errorMessage(Errors.message(outcome))
                    .configs(
                            outcome.isOk()
                                    ? outcome.value().stream().map(this::add).toList()
                                    : List.of());
        }

        private DescribeConfigsResourceResult add(ConfigEntry entry) {
            DescribeConfigsResourceResult result = shared.computeIfAbsent(entry, this::translate);
            replyBytes += FIXED_BYTES_PER_ENTRY
                    + (long) entry.name().length()
                    + requireNonNullElse(result.value(), "").length()
                    + requireNonNullElse(result.documentation(), "").length();
            for (DescribeConfigsSynonym synonym : result.synonyms()) {
                replyBytes += synonym.name().length()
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
