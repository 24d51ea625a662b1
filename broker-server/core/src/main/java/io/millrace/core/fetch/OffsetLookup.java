package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.metadata.Refusals;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.EpochEnd;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * Looks up offsets in the partitions that this broker leads. It checks no permission. A leader epoch of -1 skips the
 * check that the epoch is current.
 */
public final class OffsetLookup {
    /** The result when no committed record matches. */
    static final TimedOffset NOT_FOUND = new TimedOffset(-1, -1, -1);

    private static final EpochEnd UNKNOWN_EPOCH = new EpochEnd(-1, -1);

    /** A log's start offset, high watermark and size. */
    public record Extent(long start, long end, long sizeBytes) {}

    private final ReplicaManager replicas;

    /**
     * A search by time may decompress a whole batch. Flushes must not queue behind thousands of them on the I/O pool.
     */
    private final ConcurrencyLimit searches;

    public OffsetLookup(ReplicaManager replicas, int maxSearches) {
        this.searches = new ConcurrencyLimit(maxSearches);
        this.replicas = replicas;
    }

    public CompletableFuture<Outcome<TimedOffset>> lookup(
            Topic topic, int partition, int leaderEpoch, OffsetQuery query) {
        return switch (query.kind()) {
            case EARLIEST, LATEST -> lookUpNow(topic, partition, leaderEpoch, query);
            case MAX_TIMESTAMP, BY_TIME -> searches.submit(() -> lookUpNow(topic, partition, leaderEpoch, query));
        };
    }

    private CompletableFuture<Outcome<TimedOffset>> lookUpNow(
            Topic topic, int partition, int leaderEpoch, OffsetQuery query) {
        return LeaderHandle.call(replicas, topic, partition, leaderEpoch, (handle, answer) -> {
            Leader leader = handle.leader();
            ReadableLog log = leader.log();
            long end = query.isolation().endOffset(leader);
            switch (query.kind()) {
                case EARLIEST -> answer.accept(Outcome.ok(earliest(leader)));
                case LATEST -> answer.accept(ifCurrent(handle, new TimedOffset(end, -1, leader.leaderEpoch())));
                case MAX_TIMESTAMP -> search(handle, log.searchTime(TimeSearch.LARGEST, end), answer);
                case BY_TIME -> search(handle, log.searchTime(query.timestamp(), end), answer);
            }
        });
    }

    public CompletableFuture<Outcome<Extent>> extent(Topic topic, int partition) {
        return LeaderHandle.call(replicas, topic, partition, -1, (handle, answer) -> {
            Leader leader = handle.leader();
            ReadableLog log = leader.log();
            answer.accept(Outcome.ok(new Extent(log.startOffset(), log.highWatermark(), log.sizeInBytes())));
        });
    }

    /** The record that a reader at this offset would be given next, or {@link #NOT_FOUND}. */
    public CompletableFuture<Outcome<TimedOffset>> nextRecord(Topic topic, int partition, long offset) {
        return LeaderHandle.call(
                replicas,
                topic,
                partition,
                -1,
                (handle, answer) -> search(handle, handle.leader().log().searchNext(offset), answer));
    }

    /**
     * OffsetForLeaderEpoch (KIP-101): the last epoch at or below this one, and its end offset. Both are -1 for a future
     * epoch.
     */
    public CompletableFuture<Outcome<EpochEnd>> endOfEpoch(Topic topic, int partition, int leaderEpoch, int epoch) {
        return LeaderHandle.call(replicas, topic, partition, leaderEpoch, (handle, answer) -> {
            Leader leader = handle.leader();
            EpochEnd end = leader.endOfEpoch(epoch);
            if (epoch < 0 || epoch > leader.leaderEpoch()) {
                end = UNKNOWN_EPOCH;
            } else if (end.epoch() < 0) {
                end = new EpochEnd(epoch, end.endOffset());
            }
            answer.accept(Outcome.ok(end));
        });
    }

    private static TimedOffset earliest(Leader leader) {
        long start = leader.log().startOffset();
        int epoch = leader.log().epochAt(start);
        return new TimedOffset(start, -1, epoch < 0 ? leader.leaderEpoch() : epoch);
    }

    private static void search(LeaderHandle handle, TimeSearch search, Consumer<Outcome<TimedOffset>> answer) {

        var outcome = new AtomicReference<>(ifCurrent(handle, NOT_FOUND));
        handle.shard()
                .offload(
                        handle.name(),
                        IoKind.READ,
                        () -> {
                            TimedOffset found = search.run();
                            if (found != null) {
                                outcome.set(Outcome.ok(found));
                            }
                        },
                        failure -> {
                            failure.ifPresent(handle.leader()::onError);
                            answer.accept(
                                    failure.isPresent()
                                            ? Refusals.unreadable(handle.name(), failure.get())
                                            : requireNonNull(outcome.get()));
                        });
    }

    /**
     * A new leader's high watermark may lag its predecessor's, and offsets must not appear to go backwards (KIP-207).
     */
    private static Outcome<TimedOffset> ifCurrent(LeaderHandle handle, TimedOffset answer) {
        return handle.leader().hasCurrentWatermark() ? Outcome.ok(answer) : Refusals.watermarkUnknown(handle.name());
    }
}
