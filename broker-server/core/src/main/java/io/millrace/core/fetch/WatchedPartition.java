package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.replication.ReadableReplica;
import io.millrace.storage.ReadableLog;
import org.jspecify.annotations.Nullable;

/**
 * One partition of a {@link FetchSubscription}, as its shard knows it. It keeps an upper bound on the bytes that wait for
 * the reader, which each append updates without touching the log's pages.
 */
final class WatchedPartition implements Runnable {
    private static final long UNMEASURED = Long.MIN_VALUE;

    /** The exact size of a read, which holds for the rest of its fetch unless the log's visible end moves. */
    private record PastRead(PendingFetch fetch, long offset, long endOffset, int bytes) {}

    private final FetchSlot slot;
    private final ShardSubscription part;
    private FetchPosition position;
    private @Nullable ReadableReplica replica;
    private @Nullable PastRead pastRead;

    /** The position, on the scale of {@link ReadableLog#appendedBytes}. */
    private long positionBytes = UNMEASURED;

    private int availableBytes;
    private boolean hasRecords;
    private boolean isWatching;
    private boolean isDropped;

    WatchedPartition(FetchSlot slot, ShardSubscription part, FetchPosition position) {
        this.slot = slot;
        this.part = part;
        this.position = position;
    }

    /** The replica has changed. */
    @Override
    public void run() {
        isWatching = false;
        if (pastRead != null && pastRead.bytes() == 0) {
            pastRead = null; // The records may have arrived from the object store.
        }
        part.onWoken(this);
    }

    FetchPosition position() {
        return position;
    }

    /** Only after {@link #examine} has found one. */
    ReadableReplica replica() {
        return requireNonNull(replica);
    }

    boolean hasRecords() {
        return hasRecords;
    }

    /** Whether nothing can change for the reader without a wake-up. */
    boolean isIdle() {
        return isWatching && !hasRecords;
    }

    boolean isDropped() {
        return isDropped;
    }

    void moveTo(FetchPosition next) {
        position = next;
        positionBytes = UNMEASURED;
    }

    void drop() {
        isDropped = true;
        follow(null);
        setAvailable(0);
    }

    /** Watches the replica, measures what waits, and gives the partition's state without records. */
    Outcome<FetchedRecords> examine(ShardFetches shard, PendingFetch fetch) {
        Outcome<ReadableReplica> found = isDropped
                ? Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The reader has gone.")
                : shard.replicaOf(position, fetch.limits().source());
        follow(found.isOk() ? found.value() : null);
        Outcome<FetchedRecords> state = found.flatMap(readable -> shard.stateOf(position, readable, fetch.limits()));
        if (FetchedRecords.endsWait(state)) {
            hasRecords = false;
            setAvailable(0);
        } else {
            measure(fetch);
        }
        return state;
    }

    /** A report on records that have not been read. */
    PartitionReport report(Outcome<FetchedRecords> state) {
        return new PartitionReport(slot, state, availableBytes, position);
    }

    /** Moves on as the reader most likely will, so that its next fetch need not tell the shard. */
    PartitionReport onRead(Outcome<FetchedRecords> read, PendingFetch fetch) {
        if (read.isOk()) {
            FetchedRecords records = read.value();
            int bytes =
                    records.isCutShort() ? position.fullBytes() : Math.min(position.fullBytes(), records.sizeInBytes());
            pastRead = new PastRead(
                    fetch, position.offset(), fetch.limits().isolation().endOffset(replica()), bytes);
            if (records.sizeInBytes() > 0) {
                long next = records.nextOffset();
                int lastEpoch =
                        position.lastFetchedEpoch() < 0 ? -1 : replica().log().epochAt(next - 1);
                moveTo(new FetchPosition(
                        position.topic(),
                        position.partition(),
                        position.leaderEpoch(),
                        next,
                        lastEpoch,
                        position.maxBytes()));
            }
            measure(fetch);
        }
        return new PartitionReport(slot, read, 0, position);
    }

    private void measure(PendingFetch fetch) {
        ReadableLog log = replica().log();
        long endOffset = fetch.limits().isolation().endOffset(replica());
        if (positionBytes == UNMEASURED) {
            positionBytes = log.appendedBytes() - log.bytesFrom(position.offset(), position.fullBytes());
        }
        hasRecords = position.offset() < endOffset;
        if (!hasRecords) {
            setAvailable(0);
        } else if (pastRead != null
                && pastRead.fetch().equals(fetch)
                && pastRead.offset() == position.offset()
                && pastRead.endOffset() == endOffset) {
            setAvailable(pastRead.bytes());
        } else {
            setAvailable((int) Math.max(1, Math.min(position.fullBytes(), log.appendedBytes() - positionBytes)));
        }
    }

    private void setAvailable(int bytes) {
        part.addAvailable(bytes - availableBytes);
        availableBytes = bytes;
    }

    private void follow(@Nullable ReadableReplica current) {
        if (replica != null && !replica.equals(current)) {
            replica.unwatch(this);
            isWatching = false;
            positionBytes = UNMEASURED;
        }
        replica = current;
        if (current != null && !isWatching) {
            isWatching = true;
            current.watch(this);
        }
    }
}
