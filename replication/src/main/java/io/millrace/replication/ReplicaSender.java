package io.millrace.replication;

import com.google.protobuf.UnsafeByteOperations;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Pipe;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.read.Lease;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * The leader's end of a replication stream. It sends what one turn of the loop appended as one message, within the
 * credit that the follower has granted.
 */
final class ReplicaSender {
    private static final int MAX_BYTES_PER_MESSAGE = 512 << 10;
    private static final int MAX_PARTITIONS = 200_000;
    /** How long a new high watermark waits for batches to travel with, unless consumers read from the follower. */
    private static final long WATERMARK_DELAY_MS = 250;

    private final Shard shard;
    private final FetchHello hello;
    private final Pipe<LeaderMessage> out;
    private final Long2ObjectHashMap<FollowerProgress> followers = new Long2ObjectHashMap<>();
    /** Partitions whose leader epoch has not begun on this broker. */
    private final Map<TopicPartition, FollowerProgress> parked = new HashMap<>();

    private final Set<FollowerProgress> withBatches = new LinkedHashSet<>();
    private final Set<FollowerProgress> withNewWatermark = new LinkedHashSet<>();
    private final LeaderMessage.Builder next = LeaderMessage.newBuilder();
    private final CoalescedTask sendTask;
    private final DeadlineTimer watermarkTimer;
    private long creditBytes;
    private boolean closed;

    ReplicaSender(Shard shard, FetchHello hello, Pipe<LeaderMessage> out) {
        this.shard = shard;
        this.hello = hello;
        this.out = out;
        this.sendTask = new CoalescedTask(shard.loop(), this::send);
        this.watermarkTimer = new DeadlineTimer(shard.loop(), this::send);
    }

    FetchHello hello() {
        return hello;
    }

    void onMessage(FollowerMessage message) {
        if (closed || followers.size() > MAX_PARTITIONS) {
            close();
            return;
        }
        message.getFollowsList().forEach(this::follow);
        for (Progress progress : message.getProgressList()) {
            FollowerProgress follower = followers.get(progress.getHandle());
            if (follower != null) {
                follower.confirm(progress);
            }
        }
        message.getUnfollowedHandlesList().forEach(this::drop);
        for (Repair repair : message.getRepairsList()) {
            FollowerProgress follower = followers.get(repair.getHandle());
            if (follower != null) {
                follower.onRepair(repair);
            }
        }
        creditBytes += message.getCreditBytes();
        if (!withBatches.isEmpty()) {
            sendTask.request();
        }
    }

    void offer(Leader leader) {
        FollowerProgress follower = parked.get(leader.name());
        if (follower == null || !follower.isFor(leader)) {
            return;
        }
        parked.remove(leader.name());
        Divergence divergence = follower.attach(leader);
        if (divergence != null) {
            dropWithInstruction(follower, Push.newBuilder().setDivergence(divergence));
        }
    }

    /** A follower may name a partition before this broker has given it a shard. */
    void redirectParked() {
        if (!parked.isEmpty()) {
            List.copyOf(parked.values()).forEach(this::redirectIfElsewhere);
        }
    }

    /** Stops sending a partition, and tells the follower what to do before it fetches again. */
    void dropWithInstruction(FollowerProgress follower, Push.Builder instruction) {
        drop(follower.handle());
        next.addPushes(instruction.setHandle(follower.handle()));
        sendTask.request();
    }

    void sendRepair(Repair.Builder repair) {
        if (!closed) {
            next.addRepairs(repair);
            sendTask.request();
        }
    }

    void onBatches(FollowerProgress follower) {
        withBatches.add(follower);
        sendTask.request();
    }

    /** With {@code isUrgent}, the push does not wait for batches. */
    void onWatermark(FollowerProgress follower, boolean isUrgent) {
        if (isUrgent) {
            sendTask.request();
        } else if (withNewWatermark.isEmpty()) {
            watermarkTimer.set(WATERMARK_DELAY_MS);
        }
        withNewWatermark.add(follower);
    }

    void drop(long handle) {
        FollowerProgress follower = followers.remove(handle);
        if (follower != null) {
            parked.remove(follower.name(), follower);
            withBatches.remove(follower);
            withNewWatermark.remove(follower);
            follower.detach();
        }
    }

    void close() {
        if (!closed) {
            closed = true;
            watermarkTimer.close();
            List.copyOf(followers.keySet()).forEach(this::drop);
            shard.forget(this);
            out.close();
        }
    }

    private void follow(Follow follow) {
        var follower = new FollowerProgress(shard, this, follow);
        followers.put(follow.getHandle(), follower);
        parked.put(follower.name(), follower);
        Outcome<Leader> leader =
                shard.leader(follower.name(), MetadataProtos.uuid(follow.getTopicId()), follow.getLeaderEpoch());
        if (leader.isOk()) {
            offer(leader.value());
        } else {
            redirectIfElsewhere(follower);
        }
    }

    private void redirectIfElsewhere(FollowerProgress follower) {
        if (shard.assignments().isOnAnother(follower.name(), shard.index())) {
            dropWithInstruction(
                    follower,
                    Push.newBuilder().setLeaderShard(shard.assignments().shardOf(follower.name())));
        }
    }

    private void send() {
        if (closed) {
            return;
        }
        List<Lease> leases = addBatches();
        withNewWatermark.forEach(follower -> next.addPushes(follower.push()));
        withNewWatermark.clear();
        if (next.getPushesCount() > 0 || next.getRepairsCount() > 0) {
            out.send(next.build());
            next.clear();
        }
        // A pipe has copied a message by the time that it returns.
        leases.forEach(Lease::close);
        if (!withBatches.isEmpty() && creditBytes > 0) {
            sendTask.request();
        }
    }

    /** Partitions take turns: one that has more to send goes to the back. */
    private List<Lease> addBatches() {
        var leases = new ArrayList<Lease>();
        int room = (int) Math.min(creditBytes, MAX_BYTES_PER_MESSAGE);
        while (room > 0 && !withBatches.isEmpty()) {
            FollowerProgress follower = withBatches.iterator().next();
            withBatches.remove(follower);
            Lease lease = follower.read(room);
            int size = lease.bytes().remaining();
            if (size > 0) {
                leases.add(lease);
                next.addPushes(follower.push().setBatches(UnsafeByteOperations.unsafeWrap(lease.bytes())));
                withNewWatermark.remove(follower);
                room -= size;
                creditBytes -= size;
                if (follower.isBehind()) {
                    withBatches.add(follower);
                }
            }
        }
        return leases;
    }
}
