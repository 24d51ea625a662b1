package io.millrace.system.simulation;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.HashMap;

/** Invariants of the cluster metadata, checked at each commit of the controller. */
final class MetadataInvariants {
    private MetadataInvariants() {}

    static void check(ClusterImage image) {
        for (RegisteredBroker broker : image.brokers()) {
            int replicas = image.topics().stream()
                    .mapToInt(topic -> topic.indexesOn(broker.id()).size())
                    .sum();
            if (image.replicaCount(broker.id()) != replicas) {
                throw new AssertionError("the image miscounts the " + replicas + " replicas of broker " + broker.id());
            }
        }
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
                        partition.replicas().containsAll(partition.lastKnownElr())
                                && partition.replicas().containsAll(partition.target()),
                        "a replica is missing",
                        partition);
                require(
                        partition.reassignment() == null
                                || partition
                                        .replicas()
                                        .containsAll(partition.reassignment().origin()),
                        "a reassignment could not be cancelled",
                        partition);
                require(
                        partition.isUnderMinIsr() || partition.elr().isEmpty(),
                        "an ISR that can commit has a non-empty ELR",
                        partition);
                require(
                        partition.lastKnownElr().containsAll(partition.isr())
                                && partition.lastKnownElr().containsAll(partition.elr()),
                        "a member of the ISR or ELR is not in the last known ELR",
                        partition);
            }
        }
    }

    /** Checks each change of a partition against its previous state. */
    static void checkSteps(ClusterImage before, MetadataChange change) {
        var latest = new HashMap<PartitionId, Partition>();
        for (MetadataRecord record : change.records()) {
            if (record instanceof MetadataRecord.PartitionChanged changed) {
                Partition old = latest.getOrDefault(changed.id(), before.partition(changed.id()));
                latest.put(changed.id(), changed.partition());
                if (old != null) {
                    Topic topic = before.topic(changed.id().topicId());
                    checkStep(
                            old,
                            changed.partition(),
                            topic != null && "true".equals(topic.configs().get("unclean.leader.election.enable")));
                }
            }
        }
    }

    private static void checkStep(Partition old, Partition next, boolean allowsUnclean) {
        require(
                next.leaderEpoch() >= old.leaderEpoch() && next.partitionEpoch() > old.partitionEpoch(),
                "an epoch fell or stood still",
                next);
        require(
                next.leader() == old.leader() || next.leaderEpoch() > old.leaderEpoch(),
                "two leaders share an epoch",
                next);
        require(
                allowsUnclean
                        || old.hasLeader()
                        || !next.hasLeader()
                        || old.elr().isEmpty()
                        || old.elr().contains(next.leader()),
                "a member of the ELR was passed over",
                next);
    }

    private static void require(boolean holds, String otherwise, Partition partition) {
        if (!holds) {
            throw new AssertionError(otherwise + ": " + partition);
        }
    }
}
