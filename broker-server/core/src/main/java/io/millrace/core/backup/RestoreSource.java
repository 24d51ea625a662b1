package io.millrace.core.backup;

import static java.util.Objects.requireNonNull;

import io.millrace.core.backup.proto.CutManifest;
import io.millrace.core.backup.proto.CutPart;
import io.millrace.core.backup.proto.CutPartRef;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.Topic;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.SegmentObjects;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreException;
import io.millrace.replication.tiering.PartitionCut;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A cut in a store, which is only ever read.
 *
 * @param image what the cut has of its cluster's metadata
 */
record RestoreSource(SegmentObjects objects, ClusterImage image, Map<PartitionId, PartitionCut> partitions) {
    /** A cut, and the cluster that made it. */
    record CutName(String clusterId, long id) {}

    /** Oldest first. Blocks. */
    static List<CutName> cutsIn(ObjectStore store) throws IOException {
        var clusterIds = new TreeSet<String>();
        store.list(
                ObjectKeys.CLAIMS,
                marker -> ObjectKeys.clusterOfMarker(marker.key()).ifPresent(clusterIds::add));
        var cuts = new ArrayList<CutName>();
        for (String clusterId : clusterIds) {
            new CutObjects(store, new ObjectKeys(clusterId))
                    .manifests()
                    .keySet()
                    .forEach(id -> cuts.add(new CutName(clusterId, id)));
        }
        cuts.sort(Comparator.comparingLong(CutName::id));
        return cuts;
    }

    /** Blocks. */
    static RestoreSource read(ObjectStore store, CutName name) throws IOException {
        var keys = new ObjectKeys(name.clusterId());
        var cutObjects = new CutObjects(store, keys);
        CutManifest manifest = cutObjects.readManifest(name.id());
        ClusterImage image;
        try {
            image = MetadataCodec.decodeSnapshot(manifest.getMetadata());
        } catch (UncheckedIOException e) {
            throw new StoreException("Cannot read " + keys.manifestOf(name.id()) + ". " + e.getMessage(), e);
        }
        var partitions = new HashMap<PartitionId, PartitionCut>();
        for (CutPartRef part : manifest.getPartsList()) {
            for (CutPart.Entry entry :
                    cutObjects.readPart(part.getKey(), part.getObjectBytes()).getEntriesList()) {
                partitions.put(
                        new PartitionId(MetadataProtos.uuid(entry.getTopicId()), entry.getPartition()),
                        new PartitionCut(
                                entry.getStartOffset(),
                                entry.getEndOffset(),
                                entry.getSegmentsList().stream()
                                        .map(RemoteCodec::load)
                                        .toList()));
            }
        }
        for (Topic topic : image.topics()) {
            for (int index = 0; index < topic.partitionCount(); index++) {
                if (!partitions.containsKey(new PartitionId(topic.id(), index))) {
                    throw StoreException.damaged(
                            keys.manifestOf(name.id()), "it lacks " + new TopicPartition(topic.name(), index));
                }
            }
        }
        return new RestoreSource(new SegmentObjects(store, keys), image, partitions);
    }

    /** Null for a partition that the cut does not have. */
    @Nullable
    CutReader readerOf(String topicName, int partition) {
        Topic topic = image.topic(topicName);
        if (topic == null || topic.partition(partition) == null) {
            return null;
        }
        var id = new PartitionId(topic.id(), partition);
        return new CutReader(objects, id, requireNonNull(partitions.get(id)));
    }
}
