package io.millrace.replication.tiering;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.records.RecordBatch;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.SegmentContent;
import io.millrace.remote.SegmentName;
import io.millrace.remote.store.ObjectStore;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.read.LogSpan;
import io.millrace.storage.segment.LeaderEpochCache;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The offsets between a tiered log's last remote segment and its first local one. There are such offsets when a quorum
 * that was founded again has forgotten their upload, so the store is searched for them before they are given up.
 */
final class RemoteGap {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteGap.class);

    /** The last epoch of a segment that no replica's log can be compared with. */
    static final int NO_EPOCH = -1;

    private final RemoteStorage storage;
    private final TopicPartition name;
    private final PartitionId id;
    private final StoreClaim claim;
    private final RemoteLog remote;
    private final LeaderEpochCache epochs;
    private final long localStartOffset;
    private final long highWatermark;

    RemoteGap(TieringContext context, RemoteLog remote) {
        this.storage = context.remoteStorage();
        this.name = context.name();
        this.id = context.partitionId();
        this.claim = context.image().remote().claim();
        this.remote = remote;
        this.epochs = context.log().copyOfEpochs();
        this.localStartOffset = context.log().startOffset();
        this.highWatermark = context.log().highWatermark();
    }

    /** The next segment of the remote log. Blocks. */
    RemoteSegment close() throws IOException {
        storage.checkClaimed(claim);
        long from = remote.stableEndOffset();
        long to = localStartOffset;
        for (ObjectStore.ListedObject object :
                storage.store().list(storage.keys().segmentsOf(id))) {
            SegmentName found = storage.keys().segmentAt(object.key());
            if (found == null
                    || !object.key().equals(storage.keys().of(found))
                    || found.endOffset() <= from
                    || found.endOffset() > highWatermark
                    || found.baseOffset() >= to) {
                continue;
            }
            RemoteSegment segment = storage.objects().describe(found, object.sizeBytes());
            int epoch = epochs.epochAt(segment.endOffset() - 1);
            if (segment.isProvisional() || (epoch >= 0 && epoch != segment.lastEpoch())) {
                continue;
            }
            if (remote.accepts(remote.adding(id, segment))) {
                LOG.info("{} has found its offsets {} to {} in the store", name, from, segment.endOffset() - 1);
                return segment;
            }
            to = segment.baseOffset() > from ? segment.baseOffset() : to;
        }
        LOG.error(
                "Offsets {} to {} of {} are given up: neither this replica nor the store has them", from, to - 1, name);
        var content = new SegmentContent();
        LogSpan.visitGap(from, to, NO_EPOCH, RecordBatch.NO_TIMESTAMP, content);
        return storage.upload(claim, id, remote.sequence() + 1, content, content.toIndex(0, 0, false));
    }
}
