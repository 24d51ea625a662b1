package io.millrace.kafka.apis.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.FeatureAdmin;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.UpdateFeaturesRequest;
import io.millrace.kafka.messages.UpdateFeaturesRequest.FeatureUpdateKey;
import io.millrace.kafka.messages.UpdateFeaturesResponse;
import io.millrace.kafka.messages.UpdateFeaturesResponse.UpdatableFeatureResult;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.features.KafkaFeature;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** UpdateFeatures (KIP-584). As in Kafka 4, one refused update fails the whole request, with a top-level error. */
public final class UpdateFeaturesHandler {
    private static final byte UPGRADE = 1;
    private static final byte UNSAFE_DOWNGRADE = 3;

    private final FeatureAdmin admin;

    public UpdateFeaturesHandler(FeatureAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.UPDATE_FEATURES, UpdateFeaturesRequest::read, this::update);
    }

    private CompletableFuture<KafkaResponse> update(UpdateFeaturesRequest request, RequestContext context) {
        return admin.update(context.permissions(), updates(request), request.validateOnly(), request.timeoutMs())
                .thenApply(outcome -> KafkaResponse.of(response(request, outcome, context)));
    }

    /** Version 0 has only {@code allowDowngrade}, and later versions only {@code upgradeType}. */
    private static Outcome<List<FeatureAdmin.Update>> updates(UpdateFeaturesRequest request) {
        var updates = new ArrayList<FeatureAdmin.Update>();
        for (FeatureUpdateKey key : request.featureUpdates()) {
            if (key.upgradeType() < UPGRADE || key.upgradeType() > UNSAFE_DOWNGRADE) {
                return KafkaFeature.invalidUpdate(
                        key.feature(),
                        key.maxVersionLevel(),
                        "The controller does not support the given upgrade type.");
            }
            updates.add(new FeatureAdmin.Update(
                    key.feature(), key.maxVersionLevel(), key.allowDowngrade() || key.upgradeType() != UPGRADE));
        }
        return Outcome.ok(updates);
    }

    private static UpdateFeaturesResponse response(
            UpdateFeaturesRequest request, Outcome<Done> outcome, RequestContext context) {
        var response = new UpdateFeaturesResponse().errorCode(KafkaErrors.code(outcome.error(), context));
        if (outcome.isOk()) {
            return response.errorMessage(null)
                    .results(request.featureUpdates().stream()
                            .map(key -> new UpdatableFeatureResult()
                                    .feature(key.feature())
                                    .errorMessage(null))
                            .toList());
        }
        String prefix = outcome.error() == ErrorCode.INVALID_UPDATE_VERSION ? KafkaFeature.ALL_UPDATES_FAILED : "";
        return response.errorMessage(prefix + KafkaErrors.message(outcome));
    }
}
