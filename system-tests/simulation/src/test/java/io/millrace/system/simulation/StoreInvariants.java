package io.millrace.system.simulation;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RemoteImage;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.SegmentName;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.util.Objects;

/** No record leaves the disks before the store has it, and no object leaves the store while the metadata lists it. */
final class StoreInvariants {
    private static final ObjectKeys KEYS = new ObjectKeys(SimCluster.ID);

    private final SimCluster cluster;
    private ClusterImage image = ClusterImage.EMPTY;
    private RemoteImage checked = ClusterImage.EMPTY.remote();

    StoreInvariants(SimCluster cluster) {
        this.cluster = cluster;
    }

    void onCommit(ClusterImage committed) {
        image = committed;
        image.remote().logs().forEach((id, log) -> {
            if (log.version() != checked.log(id).version()) {
                RemoteSegment before = null;
                for (RemoteSegment segment : log.segments()) {
                    String key = KEYS.of(SegmentName.of(id, segment));
                    cluster.time.require(cluster.store.has(key), () -> "the metadata lists the missing " + key);
                    cluster.time.require(
                            before == null || segment.baseOffset() == before.endOffset(),
                            () -> "there is a gap or an overlap at " + key);
                    before = segment;
                }
            }
        });
        checked = image.remote();
    }

    void onDeleted(String key) {
        SegmentName name = KEYS.segmentAt(key);
        RemoteSegment listed = name == null ? null : checked.log(name.id()).holding(name.baseOffset());
        cluster.time.require(
                listed == null || !SegmentName.of(name.id(), listed).equals(name),
                () -> key + " was deleted while the metadata lists it");
    }

    void afterTask(SimBroker broker) {
        if (checked.logs().isEmpty()) {
            return;
        }
        checked.logs().forEach((id, remote) -> {
            PartitionLog log = remote.isTiered()
                    ? broker.log(new TopicPartition(image.topic(id.topicId()).name(), id.index()), id.topicId())
                    : null;
            cluster.time.require(
                    log == null || log.startOffset() <= remote.stableEndOffset(),
                    () -> "broker " + broker.id + " has deleted records up to " + log.startOffset() + ", with "
                            + remote);
        });
    }

    /** For a healed cluster without backups, whose clients have stopped. */
    void awaitNoOrphans() {
        cluster.time.runUntil(
                "the deletion of the orphans",
                () -> cluster.store.contents().keySet().stream()
                        .map(KEYS::segmentAt)
                        .filter(Objects::nonNull)
                        .noneMatch(name -> cluster.quorum.image().partition(name.id()) == null
                                || name.isOrphanIn(cluster.quorum.image())));
    }
}
