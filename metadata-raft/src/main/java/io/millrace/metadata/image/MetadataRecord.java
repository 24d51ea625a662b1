package io.millrace.metadata.image;

import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One step from an image to the next. Records hold results, not requests, so replaying one involves no rule. */
public sealed interface MetadataRecord
        permits AccessRecord,
                LinkRecord,
                RemoteRecord,
                MetadataRecord.ControllerElected,
                MetadataRecord.BrokerChanged,
                MetadataRecord.BrokerRemoved,
                MetadataRecord.RebalanceStateChanged,
                MetadataRecord.TopicCreated,
                MetadataRecord.TopicDeleted,
                MetadataRecord.ConfigsChanged,
                MetadataRecord.PartitionChanged,
                MetadataRecord.ProducerIdsReserved,
                MetadataRecord.LevelFinalized,
                MetadataRecord.FeatureChanged {
    void accept(Visitor visitor);

    /** The {@link FeatureLevel} from which every node can read this record. The controller commits it at no lower one. */
    int requiredLevel();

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

        void visit(LevelFinalized record);

        void visit(FeatureChanged record);

        void visit(AccessRecord.AclChanged record);

        void visit(AccessRecord.CredentialChanged record);

        void visit(AccessRecord.QuotaChanged record);

        void visit(RemoteRecord.RemoteLogChanged record);

        void visit(RemoteRecord.StoreClaimChanged record);

        void visit(RemoteRecord.BackupsChanged record);

        void visit(RemoteRecord.RestoreChanged record);

        void visit(LinkRecord record);
    }

    /** A node became the active controller. See {@link ClusterImage#historyId}. */
    record ControllerElected(int nodeId, long epoch, long historyId) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** A broker registered or changed state. */
    record BrokerChanged(RegisteredBroker broker) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return broker.cordoned() ? FeatureLevel.V2 : FeatureLevel.V1;
        }
    }

    /** A broker was unregistered. Partitions may still name it. */
    record BrokerRemoved(int id) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** A rebalance began or ended. */
    record RebalanceStateChanged(RebalanceState rebalanceState) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** A topic was created; its partitions follow in the same change. */
    record TopicCreated(UUID id, String name, Map<String, String> configs) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** A topic and its partitions were deleted. */
    record TopicDeleted(UUID id) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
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

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** A partition was added or changed. */
    record PartitionChanged(PartitionId id, Partition partition) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** Every producer id below this one is taken. */
    record ProducerIdsReserved(long nextProducerId) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** The cluster's {@link FeatureLevel} was raised. The controller first checks that every node supports it. */
    record LevelFinalized(int level) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }
    }

    /** One of Kafka's features, other than {@code metadata.version}, was set to another level. */
    record FeatureChanged(KafkaFeature feature, int level) implements MetadataRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V2;
        }
    }

    /** The records that lead from metadata without a level to these features. There are none for level 1. */
    static List<MetadataRecord> allOf(FinalizedFeatures features) {
        var records = new ArrayList<MetadataRecord>();
        if (features.level() > FeatureLevel.V1) {
            records.add(new LevelFinalized(features.level()));
        }
        features.lowered().forEach((feature, level) -> records.add(new FeatureChanged(feature, level)));
        return records;
    }
}
