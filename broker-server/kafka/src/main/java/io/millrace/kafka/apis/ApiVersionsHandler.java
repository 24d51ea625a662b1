package io.millrace.kafka.apis;

import io.millrace.common.ErrorCode;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsRequest;
import io.millrace.kafka.messages.ApiVersionsResponse;
import io.millrace.kafka.messages.ApiVersionsResponse.ApiVersion;
import io.millrace.kafka.messages.ApiVersionsResponse.FinalizedFeatureKey;
import io.millrace.kafka.messages.ApiVersionsResponse.SupportedFeatureKey;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;

final class ApiVersionsHandler implements ApiHandler<ApiVersionsRequest> {
    private static final int FIRST_VERSION_WITH_SOFTWARE = 3;
    private static final Pattern SOFTWARE = Pattern.compile("(?![.-])[a-zA-Z0-9.-]++(?<![.-])");

    private record Feature(String name, short level) {}

    /**
     * The consumer protocol (KIP-848) and transactions version 2 (KIP-890). Both are always on, beside the older
     * protocols.
     */
    private static final List<Feature> FEATURES =
            List.of(new Feature("group.version", (short) 1), new Feature("transaction.version", (short) 2));

    private final MetadataCache metadata;
    private final Supplier<List<ApiKey>> served;

    ApiVersionsHandler(MetadataCache metadata, Supplier<List<ApiKey>> served) {
        this.metadata = metadata;
        this.served = served;
    }

    /** A client with a newer version is told, in version 0, which versions to retry with (KIP-511). */
    static CompletableFuture<KafkaResponse> refuseVersion(RequestContext context) {
        context.respondInVersionZero();
        return KafkaResponse.now(new ApiVersionsResponse()
                .errorCode(ErrorCode.UNSUPPORTED_VERSION.kafkaCode())
                .apiKeys(List.of(range(ApiKey.API_VERSIONS))));
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ApiVersionsRequest request, RequestContext context) {
        ErrorCode error = check(request, context.version());
        var response = new ApiVersionsResponse().errorCode(error.kafkaCode());
        if (error == ErrorCode.NONE) {
            response.apiKeys(
                            served.get().stream().map(ApiVersionsHandler::range).toList())
                    .supportedFeatures(FEATURES.stream()
                            .map(each -> new SupportedFeatureKey()
                                    .name(each.name())
                                    .minVersion(each.level())
                                    .maxVersion(each.level()))
                            .toList())
                    .finalizedFeaturesEpoch(metadata.image().version())
                    .finalizedFeatures(FEATURES.stream()
                            .map(each -> new FinalizedFeatureKey()
                                    .name(each.name())
                                    .minVersionLevel(each.level())
                                    .maxVersionLevel(each.level()))
                            .toList());
        }
        return KafkaResponse.now(response);
    }

    private ErrorCode check(ApiVersionsRequest request, int version) {
        boolean namesSoftware = SOFTWARE.matcher(request.clientSoftwareName()).matches()
                && SOFTWARE.matcher(request.clientSoftwareVersion()).matches();
        boolean namesCluster = request.clusterId() != null;
        boolean namesNode = request.nodeId() != -1;
        if ((version >= FIRST_VERSION_WITH_SOFTWARE && !namesSoftware) || namesCluster != namesNode) {
            return ErrorCode.INVALID_REQUEST;
        }
        boolean meantAnother = namesCluster
                && (!metadata.clusterId().equals(request.clusterId()) || metadata.nodeId() != request.nodeId());
        return meantAnother ? ErrorCode.REBOOTSTRAP_REQUIRED : ErrorCode.NONE;
    }

    private static ApiVersion range(ApiKey key) {
        // Older librdkafka compresses only if Produce v0 is listed, though it never sends that version.
        short minVersion = key == ApiKey.PRODUCE ? 0 : key.minVersion();
        return new ApiVersion().apiKey(key.id()).minVersion(minVersion).maxVersion(key.maxVersion());
    }
}
