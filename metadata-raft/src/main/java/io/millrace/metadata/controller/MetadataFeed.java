package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.runtime.Pipe;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;

/**
 * Sends one broker the metadata that it lacks, in order, and each response after the changes that committed before it. A
 * slow broker has only a position in {@link RecentChanges}, and gets a snapshot if it falls behind them.
 */
final class MetadataFeed {
    private static final int MAX_HELD_REPLIES = 20_000;

    private enum State {
        AWAITING_SNAPSHOT,
        FOLLOWING,
        CLOSED
    }

    private record Sent(long version, int sizeInBytes) {}

    private record HeldReply(long version, CallReply reply) {}

    private final RecentChanges recent;
    private final SharedSnapshot snapshots;
    private final FeedLimits limits;
    private final Pipe<ControllerMessage> out;
    private final Deque<Sent> unconfirmed = new ArrayDeque<>();
    private final Deque<HeldReply> heldReplies = new ArrayDeque<>();
    private State state = State.AWAITING_SNAPSHOT;
    private long version;
    private long unconfirmedBytes;
    private OptionalLong unconfirmedSnapshot = OptionalLong.empty();

    MetadataFeed(RecentChanges recent, SharedSnapshot snapshots, FeedLimits limits, Pipe<ControllerMessage> out) {
        this.recent = recent;
        this.snapshots = snapshots;
        this.limits = limits;
        this.out = out;
    }

    /** Starts from the broker's image, whose version must not be above the controller's. */
    void start(long imageVersion, long historyId) {
        version = imageVersion;
        if (recent.canResume(imageVersion, historyId)) {
            state = State.FOLLOWING;
            advance();
        } else {
            snapshots.request(this);
        }
    }

    /** The version of the broker's image once it has read all that was sent. */
    long version() {
        return version;
    }

    /** Whether the broker has been sent all committed metadata. */
    boolean isCurrent() {
        return state == State.FOLLOWING && version == recent.image().version();
    }

    void sendSnapshot(long snapshotVersion, ByteString bytes) {
        out.send(ControllerMessage.newBuilder().setSnapshot(bytes).build());
        state = State.FOLLOWING;
        version = snapshotVersion;
        unconfirmedSnapshot = OptionalLong.of(snapshotVersion);
        advance();
    }

    /** Returns false if too many responses are waiting for the broker to read its metadata. */
    boolean reply(CallReply reply) {
        heldReplies.add(new HeldReply(recent.image().version(), reply));
        advance();
        return heldReplies.size() <= MAX_HELD_REPLIES;
    }

    /** A heartbeat has reported that the broker's image has this version. */
    void onConfirmed(long imageVersion) {
        while (!unconfirmed.isEmpty() && unconfirmed.element().version() <= imageVersion) {
            unconfirmedBytes -= unconfirmed.remove().sizeInBytes();
        }
        if (unconfirmedSnapshot.isPresent() && unconfirmedSnapshot.getAsLong() <= imageVersion) {
            unconfirmedSnapshot = OptionalLong.empty();
            snapshots.release(this);
        }
        advance();
    }

    /** Sends what has committed, as far as {@link FeedLimits#windowBytes} allows. */
    void advance() {
        if (state != State.FOLLOWING) {
            return;
        }
        RecentChanges.Entry next = recent.after(version);
        while (next != null && unconfirmedBytes < limits.windowBytes()) {
            out.send(ControllerMessage.newBuilder().setChange(next.bytes()).build());
            version = next.version();
            unconfirmed.add(new Sent(version, next.bytes().size()));
            unconfirmedBytes += next.bytes().size();
            next = recent.after(version);
        }
        while (!heldReplies.isEmpty() && heldReplies.element().version() <= version) {
            out.send(ControllerMessage.newBuilder()
                    .setReply(heldReplies.remove().reply())
                    .build());
        }
        // A broker that has not read what it was sent gets no snapshot on top of that.
        if (!recent.hasAllSince(version) && unconfirmed.isEmpty() && unconfirmedSnapshot.isEmpty()) {
            state = State.AWAITING_SNAPSHOT;
            snapshots.request(this);
        }
    }

    void close() {
        state = State.CLOSED;
        snapshots.release(this);
    }
}
