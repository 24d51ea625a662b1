package io.millrace.replication;

import io.millrace.common.Address;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The follower's end of a replication stream, to one shard of one leader. It reconnects for as long as it has
 * partitions to copy.
 */
final class ReplicaFetcher {
    /** Bounds what the leader has in flight to this stream, and so what either end buffers. */
    private static final int CREDIT_BYTES = 4 << 20;

    private static final int MAX_FOLLOWS_PER_MESSAGE = 2000;
    private static final long FIRST_REDIAL_DELAY_MS = 10;
    private static final long MAX_REDIAL_DELAY_MS = 250;

    private final Loop loop;
    private final Dialer<FollowerMessage, LeaderMessage> dialer;
    private final Address leader;
    private final FetchHello hello;
    private final Runnable onUnused;
    private final Long2ObjectHashMap<Follower> followers = new Long2ObjectHashMap<>();
    private @Nullable Connection connection;
    private long nextHandle;
    private long redialDelayMs = FIRST_REDIAL_DELAY_MS;
    private boolean closed;

    ReplicaFetcher(
            Loop loop,
            Dialer<FollowerMessage, LeaderMessage> dialer,
            Address leader,
            FetchHello hello,
            Runnable onUnused) {
        this.loop = loop;
        this.dialer = dialer;
        this.leader = leader;
        this.hello = hello;
        this.onUnused = onUnused;
        loop.execute(this::dial);
    }

    /** Returns the follower's handle. */
    long add(Follower follower) {
        long handle = nextHandle++;
        followers.put(handle, follower);
        if (connection != null) {
            connection.unannounced.add(follower);
            connection.sendTask.request();
        }
        return handle;
    }

    void remove(long handle) {
        Follower follower = followers.remove(handle);
        if (connection != null) {
            connection.moved.remove(follower);
            if (!connection.unannounced.remove(follower)) {
                connection.next.addUnfollowedHandles(handle);
            }
            connection.sendTask.request();
        }
        if (followers.isEmpty()) {
            // A follower that merely truncates is back in a moment, but a stream to a dead leader must not linger.
            loop.schedule(MAX_REDIAL_DELAY_MS, this::closeIfUnused);
        }
    }

    void report(Follower follower) {
        if (connection != null) {
            connection.moved.add(follower);
            connection.sendTask.request();
        }
    }

    void send(Repair.Builder repair) {
        if (connection != null) {
            connection.next.addRepairs(repair);
            connection.sendTask.request();
        }
    }

    private void closeIfUnused() {
        if (followers.isEmpty() && !closed) {
            closed = true;
            onUnused.run();
            if (connection != null) {
                connection.end();
            }
        }
    }

    private void dial() {
        if (!closed) {
            connection = new Connection();
            connection.sendTask.request();
        }
    }

    /** One stream, and what is to be sent on it at the end of this turn of the loop. */
    private final class Connection {
        final Set<Follower> unannounced = new LinkedHashSet<>(followers.values());
        final Set<Follower> moved = new LinkedHashSet<>();
        final FollowerMessage.Builder next =
                FollowerMessage.newBuilder().setHello(hello).setCreditBytes(CREDIT_BYTES);
        private final Pipe<FollowerMessage> pipe = dialer.dial(leader, Pipe.into(loop, this::onMessage, this::end));
        final CoalescedTask sendTask = new CoalescedTask(loop, this::send);

        void end() {
            if (connection == this) {
                connection = null;
                pipe.close();
                List.copyOf(followers.values()).forEach(Follower::onDisconnected);
                loop.schedule(redialDelayMs, ReplicaFetcher.this::dial);
                redialDelayMs = Math.min(2 * redialDelayMs, MAX_REDIAL_DELAY_MS);
            }
        }

        private void send() {

            if (connection != this) {
                return;
            }
            for (Follower follower : unannounced) {
                next.addFollows(follower.describe());
                if (next.getFollowsCount() == MAX_FOLLOWS_PER_MESSAGE) {
                    pipe.send(next.build());
                    next.clear();
                }
            }
            moved.forEach(follower -> next.addProgress(follower.progress()));
            pipe.send(next.build());
            next.clear();
            unannounced.clear();
            moved.clear();
        }

        private void onMessage(LeaderMessage message) {
            if (connection != this) {
                return;
            }
            redialDelayMs = FIRST_REDIAL_DELAY_MS;
            for (Repair repair : message.getRepairsList()) {
                Follower follower = followers.get(repair.getHandle());
                if (follower != null) {
                    follower.onRepair(repair);
                }
            }
            for (Push push : message.getPushesList()) {
                Follower follower = followers.get(push.getHandle());
                if (follower != null) {
                    follower.onPush(push);
                }
                if (!push.getBatches().isEmpty()) {
                    next.setCreditBytes(
                            next.getCreditBytes() + push.getBatches().size());
                    sendTask.request();
                }
            }
        }
    }
}
