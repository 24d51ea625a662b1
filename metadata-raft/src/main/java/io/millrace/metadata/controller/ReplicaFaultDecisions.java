package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ReplicaFault;

/** Decides on a replica that reports its log as damaged or offline. */
final class ReplicaFaultDecisions {
    private ReplicaFaultDecisions() {}

    /** A damaged replica stays in the ISR until another can lead, since most of its log is better than none. */
    static void decide(MetadataDraft draft, RegisteredBroker sender, ReplicaFault fault) {
        ClusterImage image = draft.image();
        var id = new PartitionId(MetadataProtos.uuid(fault.getTopicId()), fault.getPartition());
        Topic topic = image.topic(id.topicId());
        Partition partition = image.partition(id);
        if (topic == null
                || partition == null
                || partition.leaderEpoch() != fault.getLeaderEpoch()
                || !image.isCurrent(sender.id(), sender.epoch())) {
            return;
        }
        Partition without = new PartitionEdit(topic, partition, image)
                .removeAndBumpEpoch(sender.id())
                .result();
        if (fault.getOffline() || without.hasLeader()) {
            draft.put(id, without);
        }
    }
}
