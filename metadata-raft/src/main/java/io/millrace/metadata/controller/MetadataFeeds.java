package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/** What the {@link MetadataFeed}s of one controller node share. It outlasts each {@link ActiveController}. */
public final class MetadataFeeds {
    private final FeedLimits limits;
    private final LongSupplier random;
    private final RecentChanges recent;
    private final SharedSnapshot snapshots;

    /**
     * @param loop the controller's loop
     * @param encoder encodes snapshots, one at a time
     * @param random gives numbers that no other controller, of any quorum, repeats
     */
    public MetadataFeeds(FeedLimits limits, Loop loop, Executor encoder, LongSupplier random) {
        this.limits = limits;
        this.random = random;
        this.recent = new RecentChanges(limits);
        this.snapshots = new SharedSnapshot(recent, limits, loop, encoder);
    }

    /** See {@link ClusterImage#historyId}. */
    long newHistoryId() {
        return random.getAsLong();
    }

    void onSnapshot(ClusterImage image) {
        recent.onSnapshot(image);
    }

    /** Each feed sends the change at its next {@link MetadataFeed#advance}. */
    void onChange(ClusterImage image, ByteString encoded) {
        recent.onChange(image, encoded);
    }

    MetadataFeed newFeed(Pipe<ControllerMessage> out) {
        return new MetadataFeed(recent, snapshots, limits, out);
    }
}
