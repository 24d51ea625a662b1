package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The committed image and the latest changes that led to it, as the metadata log stores them. Standby controllers keep
 * them too, so that after a failover a broker is sent only the changes that it has missed.
 */
final class RecentChanges {
    /** An encoded change, from the image with {@code baseHistoryId} to the image of {@code version}. */
    record Entry(long baseHistoryId, long version, ByteString bytes) {}

    private final FeedLimits limits;
    private final NavigableMap<Long, Entry> byBaseVersion = new TreeMap<>();
    private ClusterImage image = ClusterImage.EMPTY;
    private long sizeInBytes;

    RecentChanges(FeedLimits limits) {
        this.limits = limits;
    }

    ClusterImage image() {
        return image;
    }

    void onSnapshot(ClusterImage newImage) {
        image = newImage;
        byBaseVersion.clear();
        sizeInBytes = 0;
    }

    void onChange(ClusterImage newImage, ByteString encoded) {
        byBaseVersion.put(image.version(), new Entry(image.historyId(), newImage.version(), encoded));
        image = newImage;
        sizeInBytes += encoded.size();
        while (byBaseVersion.size() > 1
                && (byBaseVersion.size() > limits.retainedChanges() || sizeInBytes > limits.retainedBytes())) {
            sizeInBytes -= byBaseVersion.pollFirstEntry().getValue().bytes().size();
        }
    }

    /** The change that applies to this version, if it is kept. */
    @Nullable
    Entry after(long version) {
        return byBaseVersion.get(version);
    }

    /** Whether every change since this version of the log is kept. */
    boolean hasAllSince(long version) {
        return version == image.version() || byBaseVersion.containsKey(version);
    }

    /** Whether a broker's image is known to be one that this log has had, and every change since is kept. */
    boolean canResume(long version, long historyId) {
        if (version == 0) {
            return image.version() == 0; // A snapshot is shorter than the whole log.
        }
        Entry next = after(version);
        return historyId != ClusterImage.UNKNOWN_HISTORY
                && hasAllSince(version)
                && historyId == (next == null ? image.historyId() : next.baseHistoryId());
    }
}
