package io.millrace.metadata.controller;

import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.image.ClusterImage;
import java.util.function.Function;

/**
 * What a controller needs to know.
 *
 * @param uncleanElections the default of {@code unclean.leader.election.enable}
 * @param balancing the balancer's settings, which the configs in an image can change
 */
public record ControllerSettings(
        String clusterId,
        int nodeId,
        long sessionTimeoutMs,
        boolean uncleanElections,
        Function<ClusterImage, BalanceSettings> balancing) {}
