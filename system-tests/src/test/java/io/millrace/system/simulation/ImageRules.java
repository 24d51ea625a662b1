package io.millrace.system.simulation;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;

/** What must hold of every committed image. */
final class ImageRules {
    private ImageRules() {}

    static void check(ClusterImage image) {
        for (Topic topic : image.topics()) {
            for (Partition partition : topic.partitions()) {
                require(partition.isr().stream().allMatch(image::isActive), "a fenced broker is in sync", partition);
                require(
                        partition.hasLeader()
                                ? partition.isr().contains(partition.leader())
                                : partition.isr().isEmpty(),
                        "the leader and the ISR disagree",
                        partition);
                require(
                        partition.replicas().containsAll(partition.lastMembers())
                                && partition.replicas().containsAll(partition.target()),
                        "a replica is missing",
                        partition);
                require(
                        partition.move() == null
                                || partition
                                        .replicas()
                                        .containsAll(partition.move().origin()),
                        "a move could not be cancelled",
                        partition);
                require(
                        partition.isUnderMinIsr() || partition.eligible().isEmpty(),
                        "an ISR that can commit has left others eligible",
                        partition);
                require(
                        partition.lastMembers().containsAll(partition.isr())
                                && partition.lastMembers().containsAll(partition.eligible()),
                        "a complete replica is no last member",
                        partition);
            }
        }
    }

    private static void require(boolean holds, String otherwise, Partition partition) {
        if (!holds) {
            throw new AssertionError(otherwise + ": " + partition);
        }
    }
}
