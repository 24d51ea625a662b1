package io.millrace.replication;

import com.google.protobuf.ByteString;
import io.millrace.replication.proto.Push;
import io.millrace.storage.TopicPartition;

/**
 * A follower's batches that wait for their turn at a slow log directory. They are copied, so that the stream's credit
 * goes back to the leader and its other partitions flow on. Beyond a bound, the follower stops fetching this partition
 * until the batches are appended.
 */
final class HeldPushes {
    private static final int MAX_BYTES = 4 << 20;

    /** The follower. */
    interface Owner {
        /** Appends the batches, and then applies the watermarks of the push. */
        void append(ByteString batches, Push latest);

        /** No push may arrive after this. */
        void pauseFetching();

        /** Fetches from the log end offset. */
        void resumeFetching();
    }

    private final AppendGates gates;
    private final TopicPartition name;
    private final Owner owner;
    private ByteString batches = ByteString.EMPTY;
    private Push latest = Push.getDefaultInstance();
    private boolean awaitsTurn;
    private boolean isPaused;
    private boolean isClosed;

    HeldPushes(AppendGates gates, TopicPartition name, Owner owner) {
        this.gates = gates;
        this.name = name;
        this.owner = owner;
    }

    /** Has the push's batches appended, now or after those that wait. */
    void add(Push push) {
        ByteString more = push.getBatches();
        if (!awaitsTurn && (more.isEmpty() || !gates.mustWait(name))) {
            if (!more.isEmpty()) {
                owner.append(more, push);
            }
            return;
        }
        latest = push.toBuilder().clearBatches().build();
        if (!awaitsTurn) {
            awaitsTurn = true;
            gates.awaitTurn(name, this::takeTurn);
        }
        if (batches.size() < MAX_BYTES && gates.tryReserve(more.size())) {
            // The push's own bytes are valid only during this task.
            batches = batches.concat(ByteString.copyFrom(more.asReadOnlyByteBuffer()));
        } else {
            isPaused = true;
            owner.pauseFetching();
        }
    }

    /** For a stream that has ended: the next one sends everything after the log end offset again. */
    void discard() {
        gates.release(batches.size());
        batches = ByteString.EMPTY;
    }

    void close() {
        isClosed = true;
        discard();
    }

    private void takeTurn() {
        ByteString due = batches;
        discard();
        awaitsTurn = false;
        if (!due.isEmpty()) {
            owner.append(due, latest);
        }
        // A failed append ends the role.
        if (isPaused && !isClosed) {
            isPaused = false;
            owner.resumeFetching();
        }
    }
}
