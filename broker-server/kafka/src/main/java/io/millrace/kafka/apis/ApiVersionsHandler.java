package io.millrace.kafka.apis;

import io.millrace.common.ErrorCode;
import io.millrace.core.metadata.AdvertisedApi;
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
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.image.ClusterImage;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

final class ApiVersionsHandler implements ApiHandler<ApiVersionsRequest> {
    private static final int FIRST_VERSION_WITH_SOFTWARE = 3;
    private static final Pattern SOFTWARE = Pattern.compile("(?![.-])[a-zA-Z0-9.-]++(?<![.-])");

    /** Older clients cannot read a supported range that starts at 0 (KAFKA-17011). */
    private static final int FIRST_VERSION_WITH_LEVEL_ZERO = 4;

    private final MetadataCache metadata;
    private final Supplier<List<AdvertisedApi>> served;

    ApiVersionsHandler(MetadataCache metadata, Supplier<List<AdvertisedApi>> served) {
        this.metadata = metadata;
        this.served = served;
    }

    /** A client with a newer version is told, in version 0, which versions to retry with (KIP-511). */
    static CompletableFuture<KafkaResponse> refuseVersion(RequestContext context) {
        context.respondInVersionZero();
        ApiKey key = ApiKey.API_VERSIONS;
        return KafkaResponse.now(new ApiVersionsResponse()
                .errorCode(ErrorCode.UNSUPPORTED_VERSION.kafkaCode())
                .apiKeys(List.of(range(key.id(), key.minVersion(), key.maxVersion()))));
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ApiVersionsRequest request, RequestContext context) {
        ErrorCode error = check(request, context.version());
        var response = new ApiVersionsResponse().errorCode(error.kafkaCode());
        if (error == ErrorCode.NONE) {
            // The image version serves as the epoch: every broker has the same features at the same version.
            ClusterImage image = metadata.image();
            response.apiKeys(served.get().stream()
                            .map(api -> range(api.key(), api.minVersion(), api.maxVersion()))
                            .toList())
                    .supportedFeatures(supportedFeatures(context.version()))
                    .finalizedFeaturesEpoch(image.version())
                    .finalizedFeatures(finalizedFeatures(image.features()));
        }
        return KafkaResponse.now(response);
    }

    private static List<SupportedFeatureKey> supportedFeatures(int version) {
        return Stream.of(KafkaFeature.values())
                .filter(feature -> feature.minLevel() > 0 || version >= FIRST_VERSION_WITH_LEVEL_ZERO)
                .map(feature -> new SupportedFeatureKey()
                        .name(feature.featureName())
                        .minVersion((short) feature.minLevel())
                        .maxVersion((short) feature.maxLevel()))
                .toList();
    }

    /** A feature at level 0 is disabled, and is left out. */
    private static List<FinalizedFeatureKey> finalizedFeatures(FinalizedFeatures features) {
        return Stream.of(KafkaFeature.values())
                .filter(feature -> features.levelOf(feature) > 0)
                .map(feature -> new FinalizedFeatureKey()
                        .name(feature.featureName())
                        .minVersionLevel((short) features.levelOf(feature))
                        .maxVersionLevel((short) features.levelOf(feature)))
                .toList();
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

    private static ApiVersion range(short key, short minVersion, short maxVersion) {
        return new ApiVersion().apiKey(key).minVersion(minVersion).maxVersion(maxVersion);
    }
}
