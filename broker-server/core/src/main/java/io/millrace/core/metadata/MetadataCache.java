package io.millrace.core.metadata;

import io.millrace.metadata.image.ClusterImage;

/** A broker's identity and its current view of the cluster's metadata. Read-only and thread-safe. */
public interface MetadataCache {
    int nodeId();

    String clusterId();

    /** The latest image. It is immutable, so read it once where several lookups must agree. */
    ClusterImage image();

    /** Runs the watcher after each change to {@link #image}, on the controller link's thread. It must not block. */
    void watch(Runnable watcher);

    /** Whether the controller has been silent for so long that the image may be out of date. */
    boolean isStale();

    /** Whether the controller has unfenced this process at least once. Until then the image is empty or incomplete. */
    boolean hasStarted();

    /** Whether this broker is unfenced, as far as it knows, and none of its shards is stuck. */
    boolean isReady();

    /** How many shards have made no progress for seconds. The broker asks to be fenced while there are any. */
    int stuckShards();
}
