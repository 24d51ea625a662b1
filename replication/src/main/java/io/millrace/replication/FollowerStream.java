package io.millrace.replication;

import com.google.protobuf.UnsafeByteOperations;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.runtime.Pipe;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.storage.Lease;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The leader's end of a standing fetch. It sends what one turn of the loop appended as one message, within its credit. */
final class FollowerStream {
    private static final int MAX_BYTES_PER_MESSAGE = 512 << 10;
    private static final int MAX_FEEDS = 200_000;
    /** How long a new watermark waits for batches to travel with. Only a future leader needs it. */
    private static final long WATERMARK_DELAY_MS = 50;

    private final Shard shard;
    private final FetchHello hello;
    private final Pipe<LeaderMessage> out;
    private final Map<Long, Feed> feeds = new LinkedHashMap<>();
    /** Feeds whose leader epoch has not begun on this broker. */
    private final Map<TopicPartition, Feed> parked = new HashMap<>();

    private final Set<Feed> hungry = new LinkedHashSet<>();
    private final Set<Feed> uninformed = new LinkedHashSet<>();
    private final LeaderMessage.Builder next = LeaderMessage.newBuilder();
    private long creditBytes;
    private boolean sendScheduled;
    private boolean watermarksScheduled;
    private boolean closed;

    FollowerStream(Shard shard, FetchHello hello, Pipe<LeaderMessage> out) {
        this.shard = shard;
        this.hello = hello;
        this.out = out;
    }

    FetchHello hello() {
        return hello;
    }

    void onMessage(FollowerMessage message) {
        if (closed || feeds.size() > MAX_FEEDS) {
            close();
            return;
        }
        message.getFollowsList().forEach(this::follow);
        for (Progress progress : message.getProgressList()) {
            Feed feed = feeds.get(progress.getHandle());
            if (feed != null) {
                feed.confirm(progress);
            }
        }
        message.getUnfollowedHandlesList().forEach(this::drop);
        for (Repair repair : message.getRepairsList()) {
            Feed feed = feeds.get(repair.getHandle());
            if (feed != null) {
                feed.onRepair(repair);
            }
        }
        creditBytes += message.getCreditBytes();
        if (!hungry.isEmpty()) {
            sendSoon();
        }
    }

    void offer(Leader leader) {
        Feed feed = parked.get(leader.name());
        if (feed == null || !feed.isFor(leader)) {
            return;
        }
        parked.remove(leader.name());
        Divergence divergence = feed.attach(leader);
        if (divergence != null) {
            dismiss(feed, Push.newBuilder().setDivergence(divergence));
        }
    }

    /** Ends a feed with word of what its follower must do before it follows again. */
    void dismiss(Feed feed, Push.Builder instruction) {
        drop(feed.handle());
        next.addPushes(instruction.setHandle(feed.handle()));
        sendSoon();
    }

    void sendRepair(Repair.Builder repair) {
        if (!closed) {
            next.addRepairs(repair);
            sendSoon();
        }
    }

    void onBatches(Feed feed) {
        hungry.add(feed);
        sendSoon();
    }

    void onWatermark(Feed feed) {
        uninformed.add(feed);
        if (!watermarksScheduled) {
            watermarksScheduled = true;
            shard.loop().schedule(WATERMARK_DELAY_MS, () -> {
                watermarksScheduled = false;
                send();
            });
        }
    }

    void drop(long handle) {
        Feed feed = feeds.remove(handle);
        if (feed != null) {
            parked.remove(feed.name(), feed);
            hungry.remove(feed);
            uninformed.remove(feed);
            feed.detach();
        }
    }

    void close() {
        if (!closed) {
            closed = true;
            List.copyOf(feeds.keySet()).forEach(this::drop);
            shard.forget(this);
            out.close();
        }
    }

    private void follow(Follow follow) {
        var feed = new Feed(shard, this, follow);
        feeds.put(follow.getHandle(), feed);
        parked.put(feed.name(), feed);
        Outcome<Leader> leader = shard.leader(feed.name(), Protos.uuid(follow.getTopicId()), follow.getLeaderEpoch());
        if (leader.isOk()) {
            offer(leader.value());
        }
    }

    private void sendSoon() {
        if (!sendScheduled) {
            sendScheduled = true;
            shard.loop().execute(() -> {
                sendScheduled = false;
                send();
            });
        }
    }

    private void send() {
        List<Lease> leases = addBatches();
        uninformed.forEach(feed -> next.addPushes(feed.push()));
        uninformed.clear();
        if (next.getPushesCount() > 0 || next.getRepairsCount() > 0) {
            out.send(next.build());
            next.clear();
        }
        // A pipe has copied a message by the time that it returns.
        leases.forEach(Lease::close);
        if (!hungry.isEmpty() && creditBytes > 0) {
            sendSoon();
        }
    }

    /** Feeds take turns: one that has more goes to the back. */
    private List<Lease> addBatches() {
        var leases = new ArrayList<Lease>();
        int room = (int) Math.min(creditBytes, MAX_BYTES_PER_MESSAGE);
        while (room > 0 && !hungry.isEmpty()) {
            Feed feed = hungry.iterator().next();
            hungry.remove(feed);
            Lease lease = feed.read(room);
            int size = lease.bytes().remaining();
            if (size > 0) {
                leases.add(lease);
                next.addPushes(feed.push().setBatches(UnsafeByteOperations.unsafeWrap(lease.bytes())));
                uninformed.remove(feed);
                room -= size;
                creditBytes -= size;
                if (feed.isBehind()) {
                    hungry.add(feed);
                }
            }
        }
        return leases;
    }
}
