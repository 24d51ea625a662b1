package io.millrace.metadata.image;

import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.MetadataRecord.TopicDeleted;
import io.millrace.metadata.proto.StoredBroker;
import io.millrace.metadata.proto.StoredConfigs;
import io.millrace.metadata.proto.StoredController;
import io.millrace.metadata.proto.StoredEvening;
import io.millrace.metadata.proto.StoredFeature;
import io.millrace.metadata.proto.StoredPartition;
import io.millrace.metadata.proto.StoredRecord;
import io.millrace.metadata.proto.StoredTopic;

/** Converts a record to its protobuf form. {@link MetadataCodec} has the reverse. */
final class MetadataRecordEncoder implements MetadataRecord.Visitor {
    private final StoredRecord.Builder stored = StoredRecord.newBuilder();

    private MetadataRecordEncoder() {}

    static StoredRecord.Builder encode(MetadataRecord record) {
        var encoder = new MetadataRecordEncoder();
        record.accept(encoder);
        return encoder.stored;
    }

    @Override
    public void visit(ControllerElected elected) {
        stored.setController(StoredController.newBuilder()
                .setNodeId(elected.nodeId())
                .setEpoch(elected.epoch())
                .setHistoryId(elected.historyId()));
    }

    @Override
    public void visit(BrokerChanged changed) {
        RegisteredBroker broker = changed.broker();
        stored.setBroker(StoredBroker.newBuilder()
                .setRegistration(MetadataProtos.of(broker.registration()))
                .setEpoch(broker.epoch())
                .setDraining(broker.draining())
                .setCordoned(broker.cordoned())
                .setState(StoredBroker.State.valueOf(broker.state().name())));
    }

    @Override
    public void visit(BrokerRemoved removed) {
        stored.setBrokerRemoved(removed.id());
    }

    @Override
    public void visit(RebalanceStateChanged changed) {
        stored.setEvening(StoredEvening.valueOf(changed.rebalanceState().name()));
    }

    @Override
    public void visit(TopicCreated created) {
        stored.setTopicCreated(StoredTopic.newBuilder()
                .setId(MetadataProtos.of(created.id()))
                .setName(created.name())
                .putAllConfigs(created.configs()));
    }

    @Override
    public void visit(TopicDeleted deleted) {
        stored.setTopicDeleted(MetadataProtos.of(deleted.id()));
    }

    @Override
    public void visit(ConfigsChanged changed) {
        stored.setConfigs(StoredConfigs.newBuilder()
                .setResource(MetadataProtos.of(changed.resource()))
                .putAllValues(changed.values())
                .setFlushRuleVersion(changed.flushRuleVersion()));
    }

    @Override
    public void visit(PartitionChanged changed) {
        Partition partition = changed.partition();
        var encoded = StoredPartition.newBuilder()
                .setTopicId(MetadataProtos.of(changed.id().topicId()))
                .setIndex(changed.id().index())
                .addAllReplicas(partition.replicas())
                .addAllIsr(partition.isr())
                .addAllEligible(partition.elr())
                .addAllLastMembers(partition.lastKnownElr())
                .setLeader(partition.leader())
                .setLeaderEpoch(partition.leaderEpoch())
                .setPartitionEpoch(partition.partitionEpoch())
                .setMinIsr(partition.minIsr())
                .setPinned(partition.pinned());
        if (partition.reassignment() != null) {
            encoded.setMove(MetadataProtos.of(partition.reassignment()));
        }
        stored.setPartition(encoded);
    }

    @Override
    public void visit(ProducerIdsReserved reserved) {
        stored.setNextProducerId(reserved.nextProducerId());
    }

    @Override
    public void visit(MetadataRecord.LevelFinalized finalized) {
        stored.setLevelFinalized(finalized.level());
    }

    @Override
    public void visit(MetadataRecord.FeatureChanged changed) {
        stored.setFeature(StoredFeature.newBuilder()
                .setName(changed.feature().featureName())
                .setLevel(changed.level()));
    }

    @Override
    public void visit(AccessRecord.AclChanged changed) {
        stored.setAcl(AccessCodec.storeAcl(changed));
    }

    @Override
    public void visit(AccessRecord.CredentialChanged changed) {
        stored.setCredential(AccessCodec.storeCredential(changed));
    }

    @Override
    public void visit(AccessRecord.QuotaChanged changed) {
        stored.setQuota(AccessCodec.storeQuota(changed));
    }

    @Override
    public void visit(RemoteRecord.RemoteLogChanged changed) {
        stored.setRemoteLog(RemoteCodec.store(changed));
    }

    @Override
    public void visit(RemoteRecord.StoreClaimChanged changed) {
        stored.setStoreClaim(RemoteCodec.store(changed.claim()));
    }

    @Override
    public void visit(RemoteRecord.BackupsChanged changed) {
        stored.setBackups(RemoteCodec.store(changed.backups()));
    }

    @Override
    public void visit(RemoteRecord.RestoreChanged changed) {
        stored.setRestore(RemoteCodec.store(changed.restore()));
    }

    @Override
    public void visit(LinkRecord changed) {
        stored.setLink(changed.store());
    }
}
