package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.DescribeApiVersionsRequest;
import io.millrace.v1.DescribeApiVersionsResponse;
import io.millrace.v1.DescribeFeaturesRequest;
import io.millrace.v1.DescribeFeaturesResponse;
import io.millrace.v1.DescribeUpgradeRequest;
import io.millrace.v1.DescribeUpgradeResponse;
import io.millrace.v1.FeatureLevelUpdate;
import io.millrace.v1.FeatureServiceGrpc;
import io.millrace.v1.FinalizeUpgradeRequest;
import io.millrace.v1.FinalizeUpgradeResponse;
import io.millrace.v1.KafkaApi;
import io.millrace.v1.UpdateFeaturesRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Finalizes upgrades, and shows and changes the features that Kafka's clients see. A call fails with UNSUPPORTED_VERSION
 * if every live broker runs release 0.1.0.
 */
public final class Features {
    private final ClusterClient link;

    Features(ClusterClient link) {
        this.link = link;
    }

    /** The Kafka APIs that one broker serves, sorted by key. Fails with BROKER_NOT_AVAILABLE unless the broker is live. */
    public CompletableFuture<List<KafkaApi>> apiVersions(int brokerId) {
        return offLoop(link.callAt(
                        brokerId,
                        FeatureServiceGrpc.getDescribeApiVersionsMethod(),
                        DescribeApiVersionsRequest.getDefaultInstance())
                .thenApply(DescribeApiVersionsResponse::getApisList));
    }

    /** The cluster's feature level, each node's release, and what stands in the way of finalizing. */
    public CompletableFuture<DescribeUpgradeResponse> describeUpgrade() {
        return offLoop(
                link.call(FeatureServiceGrpc.getDescribeUpgradeMethod(), DescribeUpgradeRequest.getDefaultInstance()));
    }

    /**
     * Raises the cluster's feature level, after which no node can go back to an older release. Fails with
     * INVALID_UPDATE_VERSION while a node is down or runs one.
     */
    public CompletableFuture<FinalizeUpgradeResponse> finalizeUpgrade() {
        return offLoop(
                link.call(FeatureServiceGrpc.getFinalizeUpgradeMethod(), FinalizeUpgradeRequest.getDefaultInstance()));
    }

    public CompletableFuture<DescribeFeaturesResponse> describe() {
        return offLoop(link.call(
                FeatureServiceGrpc.getDescribeFeaturesMethod(), DescribeFeaturesRequest.getDefaultInstance()));
    }

    /** The features as one broker supports and knows them. */
    public CompletableFuture<DescribeFeaturesResponse> describe(int brokerId) {
        return offLoop(link.callAt(
                brokerId,
                FeatureServiceGrpc.getDescribeFeaturesMethod(),
                DescribeFeaturesRequest.getDefaultInstance()));
    }

    /** All updates take effect, or none. */
    public CompletableFuture<Void> update(List<FeatureLevelUpdate> updates) {
        return send(updates, false);
    }

    /** Fails as {@link #update} would, and changes nothing. */
    public CompletableFuture<Void> validate(List<FeatureLevelUpdate> updates) {
        return send(updates, true);
    }

    private CompletableFuture<Void> send(List<FeatureLevelUpdate> updates, boolean validateOnly) {
        var request = UpdateFeaturesRequest.newBuilder()
                .addAllUpdates(updates)
                .setValidateOnly(validateOnly)
                .build();
        return offLoop(
                link.call(FeatureServiceGrpc.getUpdateFeaturesMethod(), request).thenAccept(reply -> {}));
    }
}
