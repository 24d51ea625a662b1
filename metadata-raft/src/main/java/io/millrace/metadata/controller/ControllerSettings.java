package io.millrace.metadata.controller;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The settings of a controller.
 *
 * @param uncleanElections the default of {@code unclean.leader.election.enable}
 * @param topicDefaults the topic defaults in the controller's settings file, for brokers whose files have none
 * @param balancing the balancer's settings, which dynamic configs in an image can change
 * @param bootstrapCredentials the SCRAM credentials that a new cluster starts with (KIP-900)
 * @param initialFeatures what a new cluster starts with, if all its voters support that
 */
public record ControllerSettings(
        String clusterId,
        int nodeId,
        long sessionTimeoutMs,
        boolean uncleanElections,
        Map<String, String> topicDefaults,
        Function<ClusterImage, BalanceSettings> balancing,
        List<MetadataRecord> bootstrapCredentials,
        FinalizedFeatures initialFeatures) {}
