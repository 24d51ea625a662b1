package io.millrace.metadata.image;

import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.metadata.proto.StoredBackups;
import io.millrace.metadata.proto.StoredClaim;
import io.millrace.metadata.proto.StoredRemoteLog;
import io.millrace.metadata.proto.StoredRemoteSegment;
import io.millrace.metadata.proto.StoredRestore;
import java.util.List;
import java.util.UUID;
import org.pcollections.TreePSet;

/** Converts the records about the object store to their protobuf form, and back. */
public final class RemoteCodec {
    private RemoteCodec() {}

    public static StoredRemoteLog store(RemoteLogChanged change) {
        return StoredRemoteLog.newBuilder()
                .setTopicId(MetadataProtos.of(change.id().topicId()))
                .setPartition(change.id().index())
                .setVersion(change.version())
                .setSequence(change.sequence())
                .setTiered(change.isTiered())
                .setStartOffset(change.startOffset())
                .setRemovedFrom(change.removedFrom())
                .setRemovedTo(change.removedTo())
                .addAllAdded(change.added().stream().map(RemoteCodec::store).toList())
                .build();
    }

    public static RemoteLogChanged load(StoredRemoteLog stored) {
        return new RemoteLogChanged(
                new PartitionId(MetadataProtos.uuid(stored.getTopicId()), stored.getPartition()),
                stored.getVersion(),
                stored.getSequence(),
                stored.getTiered(),
                stored.getStartOffset(),
                stored.getRemovedFrom(),
                stored.getRemovedTo(),
                stored.getAddedList().stream().map(RemoteCodec::load).toList());
    }

    public static StoredRemoteSegment store(RemoteSegment segment) {
        return StoredRemoteSegment.newBuilder()
                .setBaseOffset(segment.baseOffset())
                .setEndOffset(segment.endOffset())
                .setSequence(segment.sequence())
                .setNonce(segment.nonce())
                .setDataBytes(segment.dataBytes())
                .setIndexBytes(segment.indexBytes())
                .setLastEpoch(segment.lastEpoch())
                .setMaxTimestamp(segment.maxTimestamp())
                .setNewestMs(segment.newestMs())
                .setCleanedOffset(segment.cleanedOffset())
                .setProvisional(segment.isProvisional())
                .build();
    }

    public static RemoteSegment load(StoredRemoteSegment stored) {
        return new RemoteSegment(
                stored.getBaseOffset(),
                stored.getEndOffset(),
                stored.getSequence(),
                stored.getNonce(),
                stored.getDataBytes(),
                stored.getIndexBytes(),
                stored.getLastEpoch(),
                stored.getMaxTimestamp(),
                stored.getNewestMs(),
                stored.getCleanedOffset(),
                stored.getProvisional());
    }

    public static StoredBackups store(BackupState backups) {
        var stored = StoredBackups.newBuilder()
                .setEnabled(backups.isEnabled())
                .setLastBegunId(backups.lastBegunId())
                .setCutting(backups.isCutting())
                .setRequestedId(backups.requestedId())
                .setProblem(backups.problem());
        backups.cuts()
                .forEach(cut -> stored.addCutsBuilder()
                        .setId(cut.id())
                        .setTopics(cut.topics())
                        .setSegments(cut.segments())
                        .setSizeBytes(cut.sizeBytes())
                        .setComplete(cut.isComplete()));
        return stored.build();
    }

    public static BackupState load(StoredBackups stored) {
        return new BackupState(
                stored.getEnabled(),
                stored.getLastBegunId(),
                stored.getCutting(),
                stored.getRequestedId(),
                stored.getProblem(),
                stored.getCutsList().stream()
                        .map(cut -> new BackupState.Cut(
                                cut.getId(), cut.getTopics(), cut.getSegments(), cut.getSizeBytes(), cut.getComplete()))
                        .toList());
    }

    public static StoredRestore store(RestoreState restore) {
        return StoredRestore.newBuilder()
                .setId(restore.id())
                .setUrl(restore.url())
                .setSourceClusterId(restore.sourceClusterId())
                .setCutId(restore.cutId())
                .addAllChosenTopics(restore.chosenTopics())
                .setProducerIdShift(restore.producerIdShift())
                .addAllTopicIds(
                        restore.topicIds().stream().map(MetadataProtos::of).toList())
                .setDone(restore.isDone())
                .build();
    }

    public static RestoreState load(StoredRestore stored) {
        List<UUID> topicIds =
                stored.getTopicIdsList().stream().map(MetadataProtos::uuid).toList();
        return new RestoreState(
                stored.getId(),
                stored.getUrl(),
                stored.getSourceClusterId(),
                stored.getCutId(),
                List.copyOf(stored.getChosenTopicsList()),
                stored.getProducerIdShift(),
                TreePSet.from(topicIds),
                stored.getDone());
    }

    public static StoredClaim store(StoreClaim claim) {
        return StoredClaim.newBuilder()
                .setId(claim.id())
                .setImageVersion(claim.imageVersion())
                .setConfirmed(claim.isConfirmed())
                .build();
    }

    public static StoreClaim load(StoredClaim stored) {
        return new StoreClaim(stored.getId(), stored.getImageVersion(), stored.getConfirmed());
    }
}
