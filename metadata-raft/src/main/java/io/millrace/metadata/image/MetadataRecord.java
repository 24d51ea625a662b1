package io.millrace.metadata.image;

import java.util.Map;
import java.util.UUID;

/** One step from an image to the next. Records hold results, not requests, so applying one involves no rule. */
public sealed interface MetadataRecord
        permits AccessRecord,
                MetadataRecord.ControllerElected,
                MetadataRecord.BrokerChanged,
                MetadataRecord.BrokerRemoved,
                MetadataRecord.RebalanceStateChanged,
                MetadataRecord.TopicCreated,
                MetadataRecord.TopicDeleted,
                MetadataRecord.ConfigsChanged,
                MetadataRecord.PartitionChanged,
                MetadataRecord.ProducerIdsReserved {
    /** A controller took office. */
    record ControllerElected(int nodeId, long epoch) implements MetadataRecord {}

    /** A broker registered or changed state. */
    record BrokerChanged(RegisteredBroker broker) implements MetadataRecord {}

    /** A broker was unregistered. Partitions may still name it. */
    record BrokerRemoved(int id) implements MetadataRecord {}

    /** Evening out began or ended. */
    record RebalanceStateChanged(RebalanceState rebalanceState) implements MetadataRecord {}

    /** A topic exists; its partitions follow in the same change. */
    record TopicCreated(UUID id, String name, Map<String, String> configs) implements MetadataRecord {}

    /** A topic and its partitions are gone. */
    record TopicDeleted(UUID id) implements MetadataRecord {}

    /**
     * These are now all the configs that are set on a resource.
     *
     * @param flushRuleVersion the image version at which its rule for when to fsync last changed; 0 if it never has
     */
    record ConfigsChanged(ConfigResource resource, Map<String, String> values, long flushRuleVersion)
            implements MetadataRecord {}

    /** A partition was added or changed. */
    record PartitionChanged(PartitionId id, Partition partition) implements MetadataRecord {}

    /** Every producer id below this one is taken. */
    record ProducerIdsReserved(long nextProducerId) implements MetadataRecord {}
}
