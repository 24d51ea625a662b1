package io.millrace.metadata.image;

import java.util.Map;
import java.util.UUID;

/** One step from an image to the next. Records hold results, not requests, so replaying one involves no rule. */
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
    void accept(Visitor visitor);

    /**
     * Code that must handle every kind of record implements this, so that a new kind does not compile until it does.
     */
    interface Visitor {
        void visit(ControllerElected record);

        void visit(BrokerChanged record);

        void visit(BrokerRemoved record);

        void visit(RebalanceStateChanged record);

        void visit(TopicCreated record);

        void visit(TopicDeleted record);

        void visit(ConfigsChanged record);

        void visit(PartitionChanged record);

        void visit(ProducerIdsReserved record);

        void visit(AccessRecord.AclChanged record);

        void visit(AccessRecord.CredentialChanged record);

        void visit(AccessRecord.QuotaChanged record);
    }

    /** A node became the active controller. */
    record ControllerElected(int nodeId, long epoch) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A broker registered or changed state. */
    record BrokerChanged(RegisteredBroker broker) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A broker was unregistered. Partitions may still name it. */
    record BrokerRemoved(int id) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A rebalance began or ended. */
    record RebalanceStateChanged(RebalanceState rebalanceState) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A topic was created; its partitions follow in the same change. */
    record TopicCreated(UUID id, String name, Map<String, String> configs) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A topic and its partitions were deleted. */
    record TopicDeleted(UUID id) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /**
     * Replaces all the configs that are set on a resource.
     *
     * @param flushRuleVersion the image version at which its flush config last changed; 0 if it never has
     */
    record ConfigsChanged(ConfigResource resource, Map<String, String> values, long flushRuleVersion)
            implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** A partition was added or changed. */
    record PartitionChanged(PartitionId id, Partition partition) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    /** Every producer id below this one is taken. */
    record ProducerIdsReserved(long nextProducerId) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }
}
