package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;

/** Makes an image safe to continue from although a lost quorum may have committed later changes. */
public final class QuorumRecoveryDecisions {
    /** More elections of one partition than the lost changes can plausibly hold. */
    public static final int EPOCH_MARGIN = 1_000_000;

    /** A million of the blocks that brokers reserve. */
    public static final long PRODUCER_ID_MARGIN = 1_000_000_000;

    private QuorumRecoveryDecisions() {}

    /**
     * Skips the epochs and producer ids that may be in use. Any ISR may be outdated, so each partition is left to
     * {@link UncleanRecovery}, which compares the logs of all its replicas.
     */
    public static ClusterImage distrust(ClusterImage image) {
        var records = new ArrayList<MetadataRecord>();
        for (RegisteredBroker broker : image.brokers()) {
            // A stopped broker cannot be unfenced: its process must register again.
            records.add(new MetadataRecord.BrokerChanged(broker.withState(RegisteredBroker.State.STOPPED)));
        }
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                records.add(new MetadataRecord.PartitionChanged(
                        new PartitionId(topic.id(), index++), withUnknownIsr(partition)));
            }
        }
        records.add(new MetadataRecord.ProducerIdsReserved(image.nextProducerId() + PRODUCER_ID_MARGIN));
        return image.apply(new MetadataChange(image.version(), records));
    }

    private static Partition withUnknownIsr(Partition partition) {
        return new Partition(
                partition.replicas(),
                List.of(),
                List.of(),
                partition.replicas(),
                Partition.NO_LEADER,
                Math.addExact(partition.leaderEpoch(), EPOCH_MARGIN),
                Math.addExact(partition.partitionEpoch(), EPOCH_MARGIN),
                partition.minIsr(),
                partition.pinned(),
                partition.reassignment());
    }
}
