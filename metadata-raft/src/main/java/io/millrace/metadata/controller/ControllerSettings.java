package io.millrace.metadata.controller;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataRecord;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What a controller needs to know.
 *
 * @param uncleanElections the default of {@code unclean.leader.election.enable}
 * @param topicDefaults what its file says of topics, for brokers whose own files do not
 * @param balancing the balancer's settings, which the configs in an image can change
 * @param bootstrapCredentials what the cluster starts with, if this is its first controller
 */
public record ControllerSettings(
        String clusterId,
        int nodeId,
        long sessionTimeoutMs,
        boolean uncleanElections,
        Map<String, String> topicDefaults,
        Function<ClusterImage, BalanceSettings> balancing,
        List<MetadataRecord> bootstrapCredentials) {}
