package io.millrace.metadata.image;

import com.google.protobuf.ByteString;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.KafkaFeature;
import io.millrace.metadata.features.NodeRelease;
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
import io.millrace.metadata.proto.StoredChange;
import io.millrace.metadata.proto.StoredConfigs;
import io.millrace.metadata.proto.StoredFeature;
import io.millrace.metadata.proto.StoredPartition;
import io.millrace.metadata.proto.StoredRecord;
import io.millrace.metadata.proto.StoredTopic;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The bytes of a log entry or a snapshot: a format version, then a deflated {@code StoredChange}. Deflating brings a
 * checksum, and lets a change to every partition of a large cluster fit one Raft entry.
 */
public final class MetadataCodec {
    private static final int FORMAT_VERSION = 1;

    private MetadataCodec() {}

    public static ByteString encode(MetadataChange change) {
        var stored = StoredChange.newBuilder().setVersion(change.baseVersion());
        change.records().forEach(record -> stored.addRecords(MetadataRecordEncoder.encode(record)));
        var bytes = ByteString.newOutput();
        bytes.write(FORMAT_VERSION);
        try (var deflating = new DeflaterOutputStream(bytes)) {
            stored.build().writeTo(deflating);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteString();
    }

    public static ByteString encodeSnapshot(ClusterImage image) {
        return encode(new MetadataChange(image.version(), image.toRecords()));
    }

    /** Throws {@link UncheckedIOException} if the bytes are damaged or of a newer format. */
    public static MetadataChange decode(ByteString bytes) {
        try (InputStream in = bytes.newInput()) {
            int format = in.read();
            if (format != FORMAT_VERSION) {
                throw new IOException("metadata format " + format + " is not format " + FORMAT_VERSION
                        + ", which this release reads");
            }
            try (var inflating = new InflaterInputStream(in)) {
                var stored = StoredChange.parseFrom(inflating);
                var records = new ArrayList<MetadataRecord>(stored.getRecordsCount());
                for (StoredRecord record : stored.getRecordsList()) {
                    records.add(load(record));
                }
                return new MetadataChange(stored.getVersion(), records);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Unreadable metadata: " + e.getMessage(), e);
        }
    }

    public static ClusterImage decodeSnapshot(ByteString bytes) {
        MetadataChange whole = decode(bytes);
        return ClusterImage.fromRecords(whole.baseVersion(), whole.records());
    }

    private static MetadataRecord load(StoredRecord stored) throws IOException {
        return switch (stored.getKindCase()) {
            case CONTROLLER ->
                new ControllerElected(
                        stored.getController().getNodeId(),
                        stored.getController().getEpoch(),
                        stored.getController().getHistoryId());
            case BROKER -> load(stored.getBroker());
            case BROKER_REMOVED -> new BrokerRemoved(stored.getBrokerRemoved());
            case EVENING ->
                new RebalanceStateChanged(
                        RebalanceState.valueOf(stored.getEvening().name()));
            case TOPIC_CREATED -> load(stored.getTopicCreated());
            case TOPIC_DELETED -> new TopicDeleted(MetadataProtos.uuid(stored.getTopicDeleted()));
            case PARTITION -> load(stored.getPartition());
            case CONFIGS -> load(stored.getConfigs());
            case NEXT_PRODUCER_ID -> new ProducerIdsReserved(stored.getNextProducerId());
            case ACL, CREDENTIAL, QUOTA -> AccessCodec.load(stored);
            case LEVEL_FINALIZED -> loadLevel(stored.getLevelFinalized());
            case FEATURE -> load(stored.getFeature());
            case REMOTE_LOG -> RemoteCodec.load(stored.getRemoteLog());
            case STORE_CLAIM -> new RemoteRecord.StoreClaimChanged(RemoteCodec.load(stored.getStoreClaim()));
            case BACKUPS -> new RemoteRecord.BackupsChanged(RemoteCodec.load(stored.getBackups()));
            case RESTORE -> new RemoteRecord.RestoreChanged(RemoteCodec.load(stored.getRestore()));
            case LINK -> LinkCodec.load(stored.getLink());
            case KIND_NOT_SET -> throw new IOException("it has a kind of record that only a newer release knows");
        };
    }

    /** A level precedes the records that need it, so this is where a node that is too old stops. */
    private static MetadataRecord loadLevel(int level) throws IOException {
        if (level > FeatureLevel.NEWEST) {
            throw new IOException(
                    NodeRelease.CURRENT.reasonToRefuse("this node", level).orElseThrow());
        }
        return new MetadataRecord.LevelFinalized(level);
    }

    private static MetadataRecord load(StoredFeature stored) throws IOException {
        KafkaFeature feature = KafkaFeature.named(stored.getName())
                .orElseThrow(() -> new IOException("it has a feature that only a newer release knows"));
        return new MetadataRecord.FeatureChanged(feature, stored.getLevel());
    }

    private static BrokerChanged load(StoredBroker stored) {
        var state = RegisteredBroker.State.valueOf(stored.getState().name());
        return new BrokerChanged(new RegisteredBroker(
                MetadataProtos.registration(stored.getRegistration()),
                stored.getEpoch(),
                state,
                stored.getDraining(),
                stored.getCordoned()));
    }

    private static TopicCreated load(StoredTopic stored) {
        return new TopicCreated(
                MetadataProtos.uuid(stored.getId()), stored.getName(), Map.copyOf(stored.getConfigsMap()));
    }

    private static ConfigsChanged load(StoredConfigs stored) {
        return new ConfigsChanged(
                MetadataProtos.resource(stored.getResource()),
                Map.copyOf(stored.getValuesMap()),
                stored.getFlushRuleVersion());
    }

    private static PartitionChanged load(StoredPartition stored) {
        List<Integer> replicas = List.copyOf(stored.getReplicasList());
        return new PartitionChanged(
                new PartitionId(MetadataProtos.uuid(stored.getTopicId()), stored.getIndex()),
                new Partition(
                        replicas,
                        subset(replicas, stored.getIsrList()),
                        subset(replicas, stored.getEligibleList()),
                        subset(replicas, stored.getLastMembersList()),
                        stored.getLeader(),
                        stored.getLeaderEpoch(),
                        stored.getPartitionEpoch(),
                        stored.getMinIsr(),
                        stored.getPinned(),
                        stored.hasMove() ? MetadataProtos.reassignment(stored.getMove()) : null));
    }

    /** Most ISRs equal the list of replicas, and sharing that list saves a third of a large image. */
    private static List<Integer> subset(List<Integer> replicas, List<Integer> stored) {
        return stored.isEmpty()
                ? List.of()
                : stored.size() == replicas.size() && replicas.equals(stored) ? replicas : List.copyOf(stored);
    }
}
