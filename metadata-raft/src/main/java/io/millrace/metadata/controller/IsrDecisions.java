package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.IsrProposal;
import java.util.List;

/** Decides on a leader's proposal to change its ISR, like Kafka's AlterPartition (KIP-497). */
final class IsrDecisions {
    private IsrDecisions() {}

    /**
     * A proposal for the current partition epoch always raises that epoch, even if the ISR is refused. The new epoch is
     * the only response that the leader gets, and it voids any copy of the proposal that is still in flight.
     */
    static void decide(MetadataDraft draft, RegisteredBroker sender, IsrProposal proposal) {
        ClusterImage image = draft.image();
        Topic topic = image.topic(MetadataProtos.uuid(proposal.getTopicId()));
        Partition partition = topic == null ? null : topic.partition(proposal.getPartition());
        if (topic == null
                || partition == null
                || partition.leader() != sender.id()
                || !image.isCurrent(sender.id(), sender.epoch())
                || partition.partitionEpoch() != proposal.getPartitionEpoch()) {
            return;
        }
        List<Integer> isr = isAcceptable(proposal, partition, image) ? proposal.getIsrList() : partition.isr();
        draft.put(
                new PartitionId(topic.id(), proposal.getPartition()),
                new PartitionEdit(topic, partition, image).alterIsr(isr).result());
    }

    private static boolean isAcceptable(IsrProposal proposal, Partition partition, ClusterImage image) {
        // A joining replica that has restarted since it caught up may have lost records (KIP-903).
        return proposal.getIsrList().contains(partition.leader())
                && partition.replicas().containsAll(proposal.getIsrList())
                && proposal.getIsrList().stream()
                        .filter(id -> !partition.isr().contains(id))
                        .allMatch(id ->
                                image.isActive(id) && image.isCurrent(id, proposal.getJoinerEpochsOrDefault(id, -1)));
    }
}
