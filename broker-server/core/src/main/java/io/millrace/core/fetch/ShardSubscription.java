package io.millrace.core.fetch;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The partitions of a {@link FetchSubscription} that belong to one shard. Each method says on which loop it runs. */
final class ShardSubscription {
    /** Without a position, the reader has dropped the partition. */
    private record Move(
            WatchedPartition partition, @Nullable FetchPosition position) {}

    private final FetchSubscription subscription;
    private final ShardFetches shard;

    /** Belongs to the reader's loop. */
    private List<Move> moves = new ArrayList<>();

    /** The partitions with records to read, or a change or error to report. Belongs to the shard, like the next. */
    private final Set<WatchedPartition> active = new LinkedHashSet<>();

    private final List<WatchedPartition> woken = new ArrayList<>();

    // The shard writes these, so that the reader's loop and other shards need not ask it.
    private volatile long availableBytes;
    private volatile boolean hasReports;
    private volatile boolean hasChanged;
    private volatile boolean isUrgent;

    ShardSubscription(FetchSubscription subscription, ShardFetches shard) {
        this.subscription = subscription;
        this.shard = shard;
    }

    boolean isOn(ShardFetches other) {
        return shard.equals(other);
    }

    /** An upper bound on what a read would give. */
    long availableBytes() {
        return availableBytes;
    }

    boolean hasReports() {
        return hasReports || hasChanged;
    }

    /** Whether a partition has changed since the shard last reported. */
    boolean hasChanged() {
        return hasChanged;
    }

    boolean shouldWake(PendingFetch fetch) {
        return hasChanged && (isUrgent || fetch.isReadDue());
    }

    /** On the reader's loop. The move travels with the next poll. */
    void queueMove(WatchedPartition partition, @Nullable FetchPosition position) {
        moves.add(new Move(partition, position));
    }

    /** On the reader's loop. */
    boolean hasMoves() {
        return !moves.isEmpty();
    }

    /** On the reader's loop, when no poll will follow. */
    void sendMoves() {
        if (hasMoves()) {
            afterMoves(() -> {});
        }
    }

    /** On the reader's loop. Asks for a report on each active partition, with its records if all fit the allowance. */
    void poll(PendingFetch fetch, int allowanceBytes) {
        afterMoves(() -> report(fetch, allowanceBytes, fetch::onAnswer));
    }

    /** On the reader's loop. */
    void read(PendingFetch fetch, List<ShardRead.Wanted> wanted) {
        shard.loop().execute(() -> new ShardRead(shard, fetch, wanted).run(read -> fetch.onAnswer(settle(read))));
    }

    /** On the shard. */
    void onWoken(WatchedPartition partition) {
        if (woken.isEmpty()) {
            shard.enqueue(this);
            // Before the write is acknowledged, so that a fetch which follows the acknowledgement asks this shard.
            hasReports = true;
        }
        woken.add(partition);
    }

    /** On the shard, after the task that woke its partitions, so that all of them share one response. */
    void examineWoken() {
        PendingFetch fetch = subscription.current();
        // Between fetches a partition is not watched again, so that a reader that has stopped costs nothing.
        boolean mustWake = fetch == null;
        for (WatchedPartition partition : woken) {
            if (!partition.isDropped()) {
                active.add(partition);
                mustWake |= fetch != null && FetchedRecords.endsWait(partition.examine(shard, fetch));
            }
        }
        woken.clear();
        hasReports = !active.isEmpty();
        if (mustWake) {
            isUrgent = true;
        }
        hasChanged = true;

        PendingFetch waiting = subscription.current();
        if (waiting != null && shouldWake(waiting) && waiting.tryUnpark()) {
            report(waiting, waiting.limits().maxBytes(), reports -> waiting.onWakeUp(this, reports));
        }
    }

    /** On the shard. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the shard writes it.
    void addAvailable(int bytes) {
        if (bytes != 0) {
            availableBytes += bytes;
        }
    }

    private void afterMoves(Runnable task) {
        List<Move> sent = hasMoves() ? moves : List.of();
        if (hasMoves()) {
            moves = new ArrayList<>();
        }
        shard.loop().execute(() -> {
            for (Move move : sent) {
                if (move.position() == null) {
                    move.partition().drop();
                    active.remove(move.partition());
                } else {
                    move.partition().moveTo(move.position());
                    active.add(move.partition());
                }
            }
            task.run();
        });
    }

    private void report(PendingFetch fetch, int allowanceBytes, Consumer<List<PartitionReport>> reply) {
        hasChanged = false;
        isUrgent = false;
        var reports = new ArrayList<PartitionReport>(active.size());
        var unread = new ArrayList<PartitionReport>();
        for (WatchedPartition partition : active) {
            PartitionReport report = partition.report(partition.examine(shard, fetch));
            (report.unreadBytes() > 0 ? unread : reports).add(report);
        }
        if (unread.isEmpty() || availableBytes > allowanceBytes || !fetch.isReadDue()) {
            reports.addAll(unread);
            reply.accept(settle(reports));
            return;
        }
        settle(reports);
        var wanted = new ArrayList<ShardRead.Wanted>(unread.size());
        // The order stands still during a fetch. The reader's loop trims the first batch if another shard's comes
        // before it.
        unread.sort(Comparator.comparingLong(report -> report.slot().order));
        unread.forEach(report ->
                wanted.add(new ShardRead.Wanted(report.slot().watched, report.unreadBytes(), wanted.isEmpty())));
        new ShardRead(shard, fetch, wanted).run(read -> {
            reports.addAll(settle(read));
            reply.accept(reports);
        });
    }

    /** Takes the partitions that have no more to say out of the active ones. */
    private List<PartitionReport> settle(List<PartitionReport> reports) {
        for (PartitionReport report : reports) {
            WatchedPartition partition = report.slot().watched;
            if (partition.isIdle() && !FetchedRecords.endsWait(report.result())) {
                active.remove(partition);
            }
        }
        hasReports = !active.isEmpty() || !woken.isEmpty();
        return reports;
    }
}
