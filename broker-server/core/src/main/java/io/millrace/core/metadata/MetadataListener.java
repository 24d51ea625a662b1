package io.millrace.core.metadata;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import org.jspecify.annotations.Nullable;

/** A subsystem that applies each metadata image. Register it with {@link MetadataPublisher#addListener}. */
public interface MetadataListener {
    /**
     * Runs on the controller link's thread, while {@link MetadataCache#image} is still the previous image.
     *
     * @param change the records that led to the image; null if the image is a snapshot
     */
    void onImage(ClusterImage image, @Nullable MetadataChange change);
}
