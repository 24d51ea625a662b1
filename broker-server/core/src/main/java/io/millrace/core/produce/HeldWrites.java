package io.millrace.core.produce;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.replication.Acks;
import io.millrace.replication.AppendGates;
import io.millrace.replication.Shard;
import io.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.BiConsumer;

/**
 * One shard's writes that wait for their turn at a slow log directory, in order for each partition. They wait before
 * any check of sequences or transactions, so to the leader they have merely arrived later. Their connections' memory
 * bounds how many there are.
 */
final class HeldWrites {
    /** What a leader joins into one write to the file. */
    private static final int TURN_BYTES = 256 << 10;

    private static final int TURN_WRITES = 64;

    private record Held(WriteInbox.Entry entry, long deadlineMs) {}

    private final Loop loop;
    private final AppendGates gates;
    private final BiConsumer<WriteInbox.Target, List<WriteInbox.Entry>> deliver;
    /** A partition is here for as long as it awaits a turn. */
    private final Map<WriteInbox.Target, Queue<Held>> byTarget = new HashMap<>();

    HeldWrites(Shard shard, BiConsumer<WriteInbox.Target, List<WriteInbox.Entry>> deliver) {
        this.loop = shard.loop();
        this.gates = shard.appendGates();
        this.deliver = deliver;
    }

    /** Delivers the writes, now or after those that wait. */
    void add(WriteInbox.Target target, List<WriteInbox.Entry> entries) {
        Queue<Held> queue = byTarget.isEmpty() ? null : byTarget.get(target);
        if (queue == null && !gates.mustWait(target.name())) {
            deliver.accept(target, entries);
            return;
        }
        if (queue == null) {
            queue = new ArrayDeque<>();
            byTarget.put(target, queue);
            gates.awaitTurn(target.name(), () -> takeTurn(target));
        }
        refuseOverdue(target, queue);
        for (WriteInbox.Entry entry : entries) {
            // With acks=0 the producer would not send a refused write again.
            boolean expires = entry.write().acks() != Acks.NONE;
            queue.add(new Held(entry, expires ? loop.nowMs() + entry.write().timeoutMs() : Long.MAX_VALUE));
        }
    }

    private void takeTurn(WriteInbox.Target target) {
        Queue<Held> queue = requireNonNull(byTarget.get(target));
        var due = new ArrayList<WriteInbox.Entry>();
        for (long bytes = 0; !queue.isEmpty() && bytes < TURN_BYTES && due.size() < TURN_WRITES; ) {
            WriteInbox.Entry next = queue.remove().entry();
            bytes += next.write().batch().sizeInBytes();
            due.add(next);
            if (next.transaction() != null) {
                break; // A transactional batch is a write to the file by itself.
            }
        }
        deliver.accept(target, due);
        if (queue.isEmpty()) {
            byTarget.remove(target);
        } else {
            gates.awaitTurn(target.name(), () -> takeTurn(target));
        }
    }

    /** Keeps retries from piling up behind their originals. It goes oldest first, as {@link RejectedSequences} expects. */
    private void refuseOverdue(WriteInbox.Target target, Queue<Held> queue) {
        while (!queue.isEmpty() && queue.element().deadlineMs() < loop.nowMs()) {
            queue.remove()
                    .entry()
                    .write()
                    .reply()
                    .accept(Outcome.refused(
                            ErrorCode.KAFKA_STORAGE_ERROR,
                            "The log directory of " + target.name() + " is too slow to take the write in time."));
        }
    }
}
