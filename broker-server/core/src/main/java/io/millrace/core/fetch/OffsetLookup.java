package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.metadata.Refusals;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.RemoteTimeSearch;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.runtime.Loop;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.EpochEnd;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Looks up offsets in the partitions that this broker leads. It checks no permission. A leader epoch of -1 skips the
 * check that the epoch is current.
 */
public final class OffsetLookup {
    /** The result when no committed record matches. */
    static final TimedOffset NOT_FOUND = new TimedOffset(-1, -1, -1);

    /** A lag in seconds is not worth holding the metrics up for. */
    private static final long NEXT_RECORD_TIMEOUT_MS = 400;

    private static final EpochEnd UNKNOWN_EPOCH = new EpochEnd(-1, -1);

    /** A log's start offset, high watermark and size. */
    public record Extent(long start, long end, long sizeBytes) {}

    private final ReplicaManager replicas;
    private final Supplier<ClusterImage> image;

    /**
     * A search by time may decompress a whole batch. Flushes must not queue behind thousands of them on the I/O pool.
     */
    private final ConcurrencyLimit searches;

    private final RemoteSearches remoteSearches;
    private final LongSupplier remoteTimeoutMs;

    /** The result among the local segments, and the half of the search that is left. */
    private record LocalResult(TimedOffset found, @Nullable RemoteTimeSearch remote, Loop loop) {}

    public OffsetLookup(
            ReplicaManager replicas,
            Supplier<ClusterImage> image,
            int maxSearches,
            RemoteStorage remote,
            LongSupplier remoteTimeoutMs) {
        this.searches = new ConcurrencyLimit(maxSearches);
        this.replicas = replicas;
        this.image = image;
        this.remoteSearches = new RemoteSearches(remote);
        this.remoteTimeoutMs = remoteTimeoutMs;
    }

    public CompletableFuture<Outcome<TimedOffset>> lookup(
            Topic topic, int partition, int leaderEpoch, OffsetQuery query) {
        if (image.get().remote().restore().isRestoring(topic.id())) {
            return completedFuture(RestoreState.refusal(topic.name()));
        }
        if (query.kind() != OffsetQuery.Kind.BY_TIME && query.kind() != OffsetQuery.Kind.MAX_TIMESTAMP) {
            return LeaderHandle.call(
                    replicas,
                    topic,
                    partition,
                    leaderEpoch,
                    (handle, answer) -> answer.accept(boundary(handle, query)));
        }
        long timestamp = query.kind() == OffsetQuery.Kind.BY_TIME ? query.timestamp() : TimeSearch.LARGEST;
        return searches.<Outcome<LocalResult>>submit(() ->
                        LeaderHandle.call(replicas, topic, partition, leaderEpoch, (handle, answer) -> {
                            long end = query.isolation().endOffset(handle.leader());
                            search(handle, handle.leader().log().searchTime(timestamp, end), 0, answer);
                        }))
                .thenCompose(local -> withRemote(local, remoteTimeoutMs.getAsLong()));
    }

    private static Outcome<TimedOffset> boundary(LeaderHandle handle, OffsetQuery query) {
        Leader leader = handle.leader();
        RemoteLog remote = leader.remoteLog();
        boolean hasTiered = remote.isTiered() && remote.stableEndOffset() > remote.startOffset();
        return switch (query.kind()) {
            case EARLIEST -> Outcome.ok(at(leader, leader.log().startOffset()));
            case EARLIEST_LOCAL -> Outcome.ok(at(leader, leader.localStartOffset()));
            case LATEST_TIERED -> Outcome.ok(hasTiered ? at(leader, remote.stableEndOffset() - 1) : NOT_FOUND);
            case EARLIEST_PENDING_UPLOAD -> Outcome.ok(hasTiered ? at(leader, remote.stableEndOffset()) : NOT_FOUND);
            case LATEST ->
                ifCurrent(handle, new TimedOffset(query.isolation().endOffset(leader), -1, leader.leaderEpoch()));
            case MAX_TIMESTAMP, BY_TIME -> throw new IllegalArgumentException(query + " needs a search");
        };
    }

    private CompletableFuture<Outcome<TimedOffset>> withRemote(Outcome<LocalResult> outcome, long timeoutMs) {
        return outcome.then(() -> {
            LocalResult local = outcome.value();
            return local.remote() == null
                    ? completedFuture(Outcome.ok(local.found()))
                    : remoteSearches.complete(local.remote(), local.found(), local.loop(), timeoutMs);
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
        return LeaderHandle.<LocalResult>call(
                        replicas,
                        topic,
                        partition,
                        -1,
                        (handle, answer) -> search(handle, handle.leader().log().searchNext(offset), offset, answer))
                .thenCompose(local -> withRemote(local, NEXT_RECORD_TIMEOUT_MS));
    }

    /**
     * OffsetForLeaderEpoch (KIP-101): the last epoch at or below this one, and its end offset. Both are -1 for a future
     * epoch.
     */
    public CompletableFuture<Outcome<EpochEnd>> endOfEpoch(Topic topic, int partition, int leaderEpoch, int epoch) {
        return LeaderHandle.call(replicas, topic, partition, leaderEpoch, (handle, answer) -> {
            Leader leader = handle.leader();
            EpochEnd end = leader.copy().endOfEpochForClients(epoch);
            if (epoch < 0 || epoch > leader.leaderEpoch()) {
                end = UNKNOWN_EPOCH;
            } else if (end.epoch() < 0) {
                end = new EpochEnd(epoch, end.endOffset());
            }
            answer.accept(Outcome.ok(end));
        });
    }

    private static TimedOffset at(Leader leader, long offset) {
        ReadableLog log = leader.log();
        return new TimedOffset(offset, -1, offset < log.endOffset() ? log.epochAt(offset) : leader.leaderEpoch());
    }

    private static void search(
            LeaderHandle handle, TimeSearch search, long fromOffset, Consumer<Outcome<LocalResult>> answer) {
        RemoteTimeSearch remote = handle.leader().remoteHalfOf(search, fromOffset);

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
                                            : requireNonNull(outcome.get())
                                                    .map(found -> new LocalResult(
                                                            found,
                                                            remote,
                                                            handle.shard().loop())));
                        });
    }

    /**
     * A new leader's high watermark may lag its predecessor's, and offsets must not appear to go backwards (KIP-207).
     */
    private static Outcome<TimedOffset> ifCurrent(LeaderHandle handle, TimedOffset answer) {
        return handle.leader().hasCurrentWatermark() ? Outcome.ok(answer) : Refusals.watermarkUnknown(handle.name());
    }
}
