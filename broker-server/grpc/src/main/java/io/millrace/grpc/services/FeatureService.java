package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.admin.FeatureAdmin;
import io.millrace.core.metadata.AdvertisedApi;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.v1.DescribeApiVersionsRequest;
import io.millrace.v1.DescribeApiVersionsResponse;
import io.millrace.v1.DescribeFeaturesRequest;
import io.millrace.v1.DescribeFeaturesResponse;
import io.millrace.v1.DescribeUpgradeRequest;
import io.millrace.v1.DescribeUpgradeResponse;
import io.millrace.v1.FeatureServiceGrpc;
import io.millrace.v1.FinalizeUpgradeRequest;
import io.millrace.v1.FinalizeUpgradeResponse;
import io.millrace.v1.ReleaseLevels;
import io.millrace.v1.UpdateFeaturesRequest;
import io.millrace.v1.UpdateFeaturesResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.FeatureService: upgrades, and Kafka's features. */
public final class FeatureService extends FeatureServiceGrpc.FeatureServiceImplBase {
    private final GrpcCalls calls;
    private final MetadataCache metadata;
    private final FeatureAdmin admin;
    private final List<AdvertisedApi> kafkaApis;

    public FeatureService(GrpcCalls calls, MetadataCache metadata, FeatureAdmin admin, List<AdvertisedApi> kafkaApis) {
        this.kafkaApis = kafkaApis;
        this.calls = calls;
        this.metadata = metadata;
        this.admin = admin;
    }

    @Override
    public void describeUpgrade(DescribeUpgradeRequest request, StreamObserver<DescribeUpgradeResponse> responses) {
        calls.answer(
                responses,
                call -> admin.describeUpgrade(call.permissions(), call.timeoutMs()),
                FeatureService::upgrade);
    }

    @Override
    public void finalizeUpgrade(FinalizeUpgradeRequest request, StreamObserver<FinalizeUpgradeResponse> responses) {
        calls.answer(
                responses,
                call -> admin.finalizeUpgrade(call.permissions(), call.timeoutMs()),
                before -> FinalizeUpgradeResponse.newBuilder()
                        .setPreviousLevel(before.level())
                        .setLevel(before.targetLevel())
                        .build());
    }

    /** Needs no ACL, since ApiVersions tells the same to anyone. */
    @Override
    public void describeFeatures(DescribeFeaturesRequest request, StreamObserver<DescribeFeaturesResponse> responses) {
        calls.answer(responses, call -> CompletableFuture.completedFuture(features(metadata.image())));
    }

    /** Needs no ACL either. */
    @Override
    public void describeApiVersions(
            DescribeApiVersionsRequest request, StreamObserver<DescribeApiVersionsResponse> responses) {
        var response = DescribeApiVersionsResponse.newBuilder();
        kafkaApis.forEach(api -> response.addApisBuilder()
                .setKey(api.key())
                .setName(api.name())
                .setMinVersion(api.minVersion())
                .setMaxVersion(api.maxVersion()));
        calls.answer(responses, call -> CompletableFuture.completedFuture(response.build()));
    }

    @Override
    public void updateFeatures(UpdateFeaturesRequest request, StreamObserver<UpdateFeaturesResponse> responses) {
        List<FeatureAdmin.Update> updates = request.getUpdatesList().stream()
                .map(update -> new FeatureAdmin.Update(update.getName(), update.getLevel(), update.getDowngrade()))
                .toList();
        calls.answer(
                responses,
                call -> admin.update(
                        call.permissions(), Outcome.ok(updates), request.getValidateOnly(), call.timeoutMs()),
                done -> UpdateFeaturesResponse.getDefaultInstance());
    }

    static ReleaseLevels release(NodeRelease release) {
        return ReleaseLevels.newBuilder()
                .setVersion(release.version())
                .setMinLevel(release.minLevel())
                .setMaxLevel(release.maxLevel())
                .build();
    }

    private static DescribeUpgradeResponse upgrade(UpgradeStatus status) {
        var response = DescribeUpgradeResponse.newBuilder()
                .setLevel(status.level())
                .setTargetLevel(status.targetLevel())
                .setControllerId(status.controllerId())
                .addAllObstacles(status.obstaclesTo(status.targetLevel()));
        for (UpgradeStatus.Member member : status.members()) {
            var node = response.addNodesBuilder()
                    .setId(member.id())
                    .setBroker(member.isBroker())
                    .setVoter(member.isVoter());
            NodeRelease release = member.release();
            if (release != null) {
                node.setRelease(release(release));
            }
        }
        return response.build();
    }

    private static DescribeFeaturesResponse features(ClusterImage image) {
        var response = DescribeFeaturesResponse.newBuilder().setEpoch(image.version());
        for (KafkaFeature feature : KafkaFeature.values()) {
            response.addFeaturesBuilder()
                    .setName(feature.featureName())
                    .setMinSupportedLevel(feature.minLevel())
                    .setMaxSupportedLevel(feature.maxLevel())
                    .setFinalizedLevel(image.features().levelOf(feature));
        }
        return response.build();
    }
}
