package io.millrace.core.backup;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.SegmentName;
import io.millrace.remote.store.DirectoryStore;
import io.millrace.remote.store.ObjectStore.ListedObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * One listing of the store, which deletes the objects that nothing refers to or can come to refer to. Whatever it cannot
 * read ends it, so that unknown state forbids deletion.
 */
final class OrphanSearch {
    /** The most keys that are held. More are left to another listing. */
    static final int MAX_ORPHANS = 50_000;

    /** Bounds the filter at 7 MiB. Beyond it, more orphans are taken for segments of cuts, and wait for a later listing. */
    private static final long MAX_EXPECTED_SEGMENTS = 2_000_000;

    private static final double FALSE_POSITIVES = 1e-6;

    /** Topics with objects in the store, which the image lacks. */
    final Set<UUID> unknownTopics = new HashSet<>();

    private final BackupContext context;
    private final ClusterImage image;
    private final Set<UUID> deletedTopics;
    private final long salt;

    /**
     * @param image any in which no cut is under way
     * @param deletedTopics those that are known to have been deleted by the time of that image
     */
    OrphanSearch(BackupContext context, ClusterImage image, Set<UUID> deletedTopics) {
        this.context = context;
        this.image = image;
        this.deletedTopics = deletedTopics;
        this.salt = context.storage().newNonce();
    }

    /** Returns whether it has left orphans for another listing. Blocks. */
    boolean run() throws IOException {
        RemoteStorage storage = context.storage();
        storage.checkClaimed(image.remote().claim());
        // A manifest goes first, so that a restore finds no cut that lacks objects.
        deleteOfDroppedCuts(storage.store().list(storage.keys().cuts()));
        List<ListedObject> parts = storage.store().list(storage.keys().cutParts());
        deleteOfDroppedCuts(parts);
        BloomFilter<Long> inCuts = segmentsInCuts(parts);
        var orphans = new ArrayList<String>();
        storage.store().list(storage.keys().segments(), object -> {
            SegmentName name = storage.keys().segmentAt(object.key());
            if (name != null && image.topic(name.id().topicId()) == null) {
                unknownTopics.add(name.id().topicId());
            }
            if (name != null
                    && isOrphan(name, image, deletedTopics)
                    && !inCuts.mightContain(name.nonce() ^ salt)
                    && orphans.size() < MAX_ORPHANS) {
                orphans.add(object.key());
            }
        });
        storage.delete(image.remote().claim(), orphans);
        return orphans.size() == MAX_ORPHANS;
    }

    static boolean isOrphan(SegmentName name, ClusterImage image, Set<UUID> deletedTopics) {
        return name.isOrphanIn(image) || deletedTopics.contains(name.id().topicId());
    }

    private void deleteOfDroppedCuts(List<ListedObject> objects) throws IOException {
        BackupState backups = image.remote().backups();
        Set<Long> kept = keptCutIds();
        context.storage()
                .delete(
                        image.remote().claim(),
                        objects.stream()
                                .map(ListedObject::key)
                                .filter(key -> context.storage().keys().cutAt(key).stream()
                                        .anyMatch(id -> id <= backups.lastBegunId() && !kept.contains(id)))
                                .toList());
    }

    /** The nonces of the segments. A part that is missing protects nothing: its cut cannot be restored anyway. */
    private BloomFilter<Long> segmentsInCuts(List<ListedObject> parts) throws IOException {
        long expected = image.remote().backups().cuts().stream()
                .mapToLong(BackupState.Cut::segments)
                .sum();
        BloomFilter<Long> nonces = BloomFilter.create(
                Funnels.longFunnel(), Math.min(MAX_EXPECTED_SEGMENTS, Math.max(1000, expected)), FALSE_POSITIVES);
        Set<Long> kept = keptCutIds();
        for (ListedObject part : parts) {
            if (context.storage().keys().cutAt(part.key()).stream().anyMatch(kept::contains)
                    && !part.key().endsWith(DirectoryStore.PARTIAL)) {
                context.cutObjects().readPart(part.key(), part.sizeBytes()).getEntriesList().stream()
                        .flatMap(entry -> entry.getSegmentsList().stream())
                        .forEach(segment -> nonces.put(segment.getNonce() ^ salt));
            }
        }
        return nonces;
    }

    private Set<Long> keptCutIds() {
        return image.remote().backups().cuts().stream().map(BackupState.Cut::id).collect(Collectors.toSet());
    }
}
