package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.runtime.Loop;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Serves the brokers that need a snapshot. It is encoded once, off the thread that handles heartbeats, and reused while
 * the changes since are kept. The transport copies each message, so brokers take turns within {@link FeedLimits#snapshotBytes}.
 */
final class SharedSnapshot {
    private record Encoded(long version, ByteString bytes) {}

    private final RecentChanges recent;
    private final FeedLimits limits;
    private final Loop loop;
    private final Executor encoder;
    private final Set<MetadataFeed> waiting = new LinkedHashSet<>();
    private final Map<MetadataFeed, Integer> unconfirmedBytes = new HashMap<>();
    private @Nullable Encoded latest;
    private boolean encoding;

    SharedSnapshot(RecentChanges recent, FeedLimits limits, Loop loop, Executor encoder) {
        this.recent = recent;
        this.limits = limits;
        this.loop = loop;
        this.encoder = encoder;
    }

    /** Leads to one call of {@link MetadataFeed#sendSnapshot}, unless the feed is released first. */
    void request(MetadataFeed feed) {
        waiting.add(feed);
        serve();
    }

    /** The feed's broker has confirmed its snapshot, or its stream has closed. */
    void release(MetadataFeed feed) {
        waiting.remove(feed);
        if (unconfirmedBytes.remove(feed) != null) {
            // In a task of its own, so that a controller that is closing all its streams sends nothing more.
            loop.execute(this::serve);
        }
    }

    private void serve() {
        Encoded snapshot = latest != null && recent.hasAllSince(latest.version()) ? latest : null;
        latest = snapshot;
        long inFlight =
                unconfirmedBytes.values().stream().mapToLong(Integer::longValue).sum();
        for (MetadataFeed feed : List.copyOf(waiting)) {
            // An older snapshot would take the broker's image back, and with it leader epochs and ISRs.
            if (snapshot == null || snapshot.version() < feed.version()) {
                encode();
            } else if (inFlight == 0 || inFlight + snapshot.bytes().size() <= limits.snapshotBytes()) {
                inFlight += snapshot.bytes().size();
                waiting.remove(feed);
                unconfirmedBytes.put(feed, snapshot.bytes().size());
                feed.sendSnapshot(snapshot.version(), snapshot.bytes());
            }
        }
    }

    private void encode() {
        if (encoding) {
            return;
        }
        encoding = true;
        ClusterImage image = recent.image();
        var bytes = CompletableFuture.supplyAsync(() -> MetadataCodec.encodeSnapshot(image), encoder);
        // If the encoding has failed, join throws on the loop, which stops the node.
        bytes.whenComplete((result, failure) -> loop.execute(() -> {
            encoding = false;
            latest = new Encoded(image.version(), bytes.join());
            serve();
        }));
    }
}
