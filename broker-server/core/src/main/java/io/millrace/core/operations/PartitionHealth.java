package io.millrace.core.operations;

import io.millrace.metadata.image.ClusterImage;

/** The partitions that are in trouble. Each is counted once, under the worst that is true of it. */
public record PartitionHealth(PartitionSample offline, PartitionSample underMinIsr, PartitionSample underReplicated) {
    public static PartitionHealth of(ClusterImage image) {
        return new PartitionHealth(
                PartitionSample.of(image, each -> !each.hasLeader()),
                PartitionSample.of(image, each -> each.hasLeader() && each.isUnderMinIsr()),
                PartitionSample.of(
                        image, each -> each.hasLeader() && !each.isUnderMinIsr() && each.isUnderReplicated()));
    }
}
