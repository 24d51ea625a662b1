package io.millrace.core.health;

import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import java.util.function.Predicate;

/** The unhealthy partitions, by the definitions of kafka-topics.sh. One partition can be in all three samples. */
public record PartitionHealth(PartitionSample offline, PartitionSample underMinIsr, PartitionSample underReplicated) {
    public static PartitionHealth of(ClusterImage image) {
        return among(image, partition -> true);
    }

    /**
     * One broker's part, so that the brokers' metrics add up to the cluster's counts: the partitions that it leads. The
     * active broker with the lowest id also reports the leaderless ones.
     */
    public static PartitionHealth reportedBy(int brokerId, ClusterImage image) {
        boolean isLowest = image.isActive(brokerId)
                && image.brokers().stream().noneMatch(broker -> broker.isActive() && broker.id() < brokerId);
        return among(image, partition -> partition.hasLeader() ? partition.leader() == brokerId : isLowest);
    }

    PartitionHealth visibleTo(Permissions permissions) {
        return new PartitionHealth(
                offline.visibleTo(permissions),
                underMinIsr.visibleTo(permissions),
                underReplicated.visibleTo(permissions));
    }

    private static PartitionHealth among(ClusterImage image, Predicate<Partition> counts) {
        return new PartitionHealth(
                PartitionSample.of(image, counts.and(each -> !each.hasLeader())),
                PartitionSample.of(image, counts.and(each -> !each.hasLeader() || each.isUnderMinIsr())),
                PartitionSample.of(image, counts.and(Partition::isUnderReplicated)));
    }
}
