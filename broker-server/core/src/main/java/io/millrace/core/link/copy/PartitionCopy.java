package io.millrace.core.link.copy;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.SourceFetch;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.segment.EpochEnd;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies one partition from the source, for as long as this broker leads it. The log's end and last epoch are all the
 * progress that there is, so any later leader goes on from its own. Use it only on the partition's shard.
 */
final class PartitionCopy {
    private static final long RETRY_MS = 100;
    private static final long SLOW_RETRY_MS = 1000;

    /** Elections at the source pass sooner, and are no problem to report. */
    private static final long MIN_PROBLEM_MS = 1500;

    /** While nothing is fetched, the source's end offset is asked for this often, so that the lag stays known. */
    private static final long POLL_MS = 500;

    /** An idle copy hears from the source more often than this. It counts as current meanwhile. */
    private static final long MAX_SILENCE_MS = 1000;

    private static final int MAX_UNCOMMITTED_BYTES = 8 << 20;
    private static final int DELETE_TIMEOUT_MS = 5000;

    /** A partition's part in a fetch. */
    record Request(PartitionCopy copy, Leader leader, long endOffset, SourceFetch.Wanted wanted) {}

    private final ShardLink link;
    private final Shard shard;
    private final TopicPartition name;
    private final UUID topicId;
    private final UUID sourceTopicId;
    private final DirectWrites directWrites = new DirectWrites();

    private long sourceStartOffset;
    private long sourceEndOffset = -1;

    /** The source's leader epoch in which it last found this log to be a prefix of its own. */
    private int matchedEpoch = -1;

    private long heardMs;
    private long caughtUpMs;
    private long servedMs;
    private long notBeforeMs;
    private long failingSinceMs;
    private String failure = "";
    private boolean isBusy;
    private boolean isDeleting;

    /** Set from a truncation until the source's new records follow. Meanwhile consumers must see the epoch end here. */
    private boolean isTruncated;

    /**
     * The leader epoch here in which the log was truncated or restarted. Only a new epoch makes followers fetch again, and
     * consumers check their positions.
     */
    private int truncatedInEpoch = -1;

    PartitionCopy(ShardLink link, Shard shard, TopicPartition name, LinkedTopic topic) {
        this.link = link;
        this.shard = shard;
        this.name = name;
        this.topicId = topic.topicId();
        this.sourceTopicId = topic.sourceTopicId();
        this.caughtUpMs = nowMs();
        this.heardMs = nowMs();
    }

    ShardLink link() {
        return link;
    }

    TopicPartition name() {
        return name;
    }

    DirectWrites directWrites() {
        return directWrites;
    }

    Outcome<SourcePartition> route() {
        return link.routes().of(name, sourceTopicId);
    }

    Outcome<Leader> leader() {
        return shard.leader(name, topicId, -1);
    }

    long sourceEndOffset() {
        return sourceEndOffset;
    }

    long sourceStartOffset() {
        return sourceStartOffset;
    }

    int matchedEpoch() {
        return matchedEpoch;
    }

    /** When it was last given batches. Those that have waited longest come first in a fetch, which has a limit. */
    long servedMs() {
        return servedMs;
    }

    /** For how long the source has had records that the copy lacks, or may have had. */
    long lagMs() {
        return caughtUpMs == heardMs && nowMs() - heardMs < MAX_SILENCE_MS ? 0 : nowMs() - caughtUpMs;
    }

    String problem() {
        return nowMs() - failingSinceMs >= MIN_PROBLEM_MS ? failure : "";
    }

    /** Call it also while the link is paused, or its source is down. */
    void leaveTruncatedEpoch() {
        if (truncatedInEpoch >= 0) {
            Partition state = shard.image().partition(id());
            if (state != null && state.leaderEpoch() == truncatedInEpoch) {
                link.raiseEpoch(id(), truncatedInEpoch, -1);
            } else {
                truncatedInEpoch = -1;
            }
        }
    }

    /** The partition's leader at the source, unless a request is open or the last has just failed. */
    @Nullable
    SourcePartition routeIfIdle() {
        if (isBusy || nowMs() < notBeforeMs) {
            return null;
        }
        Outcome<SourcePartition> route = route();
        if (!route.isOk()) {
            onFailure(route);
            return null;
        }
        return route.value();
    }

    /** Null while the log cannot take batches, which soon passes as a rule. */
    @Nullable
    Request prepareFetch(SourcePartition route) {
        Outcome<Leader> found = leader();
        if (!found.isOk()) {
            if (found.error() == ErrorCode.KAFKA_STORAGE_ERROR) {
                onFailure(found);
            }
            return null;
        }
        Leader leader = found.value();
        ReadableLog log = leader.log();
        if (route.leaderEpoch() < leader.copy().lastEpoch()) {
            // A deposed leader lacks the later records, and must not be taken to have truncated them.
            onFailure(Outcome.refused(
                    ErrorCode.UNKNOWN_LEADER_EPOCH,
                    "The source is in leader epoch " + route.leaderEpoch() + ", but the copy has records of epoch "
                            + leader.copy().lastEpoch() + "."));
            return null;
        }
        if (route.leaderEpoch() >= leader.leaderEpoch()) {
            link.raiseEpoch(id(), leader.leaderEpoch(), route.leaderEpoch());
            return null;
        }
        if (leader.leaderEpoch() == truncatedInEpoch
                || log.bytesFrom(leader.highWatermark(), MAX_UNCOMMITTED_BYTES) >= MAX_UNCOMMITTED_BYTES
                || shard.appendGates().mustWait(name)) {
            return null;
        }
        isBusy = true;
        long endOffset = log.endOffset();
        return new Request(
                this,
                leader,
                endOffset,
                endOffset < sourceStartOffset
                        ? new SourceFetch.Wanted(route, sourceStartOffset, -1)
                        : new SourceFetch.Wanted(route, endOffset, leader.copy().lastEpoch()));
    }

    /** For a partition that takes no part in fetches for now. */
    void pollIfDue(SourcePartition route) {
        if (!isBusy && nowMs() - heardMs >= POLL_MS && nowMs() >= notBeforeMs) {
            ask(link.client().endOffset(route), this::onSourceEnd);
        }
    }

    void onDiscarded() {
        isBusy = false;
    }

    /** Returns the bytes that were appended. */
    int onFetched(Request request, Outcome<SourceFetch.Fetched> outcome) {
        isBusy = false;
        if (!isCurrent(request)) {
            return 0;
        }
        if (outcome.error() == ErrorCode.OFFSET_OUT_OF_RANGE) {
            onOutOfRange(request);
            return 0;
        }
        EpochEnd divergence = outcome.isOk() ? outcome.value().divergence() : null;
        if (divergence != null) {
            // This log may lack the epoch that the source named, and is then told to truncate further (KIP-279).
            truncate(
                    request,
                    Math.min(
                            divergence.endOffset(),
                            request.leader().endOfEpoch(divergence.epoch()).endOffset()));
            return 0;
        }
        Outcome<Integer> appended = outcome.flatMap(
                fetched -> CopiedBatches.whole(fetched.batches()).flatMap(whole -> append(request, fetched, whole)));
        if (!appended.isOk()) {
            onFailure(appended);
            return 0;
        }
        onSourceEnd(outcome.value().highWatermark());
        followStartOffset();
        return appended.value();
    }

    private Outcome<Integer> append(Request request, SourceFetch.Fetched fetched, ByteBuffer whole) {
        Leader leader = request.leader();
        sourceStartOffset = fetched.logStartOffset();
        if (request.wanted().offset() == request.endOffset()) {
            matchedEpoch = request.wanted().partition().leaderEpoch();
        } else if (sourceStartOffset != request.wanted().offset()) {
            return Outcome.ok(0);
        } else {
            // A log start offset can lie inside a batch, which is copied whole.
            long origin = whole.hasRemaining()
                    ? Math.min(sourceStartOffset, RecordBatch.at(whole, 0).baseOffset())
                    : sourceStartOffset;
            if (origin != request.endOffset()) {
                truncatedInEpoch = leader.leaderEpoch();
                leader.copy().restartAt(origin);
                return Outcome.ok(0);
            }
        }
        return CopiedBatches.continuing(
                        whole, request.endOffset(), leader.copy().lastEpoch(), leader.leaderEpoch())
                .flatMap(batches -> {
                    if (!batches.hasRemaining()) {
                        return Outcome.ok(0);
                    }
                    servedMs = nowMs();
                    isTruncated = false;
                    directWrites.onCopied(batches, shard.image());
                    return leader.appendCopied(batches.slice()).map(done -> batches.remaining());
                });
    }

    private void onSourceEnd(long offset) {
        heardMs = nowMs();
        failure = "";
        sourceEndOffset = offset;
        directWrites.onSourceEnd(offset, heardMs);
        Outcome<Leader> leader = leader();
        if (leader.isOk()) {
            leader.value().copy().setSourceEndOffset(isTruncated ? 0 : offset);
            if (leader.value().log().endOffset() >= offset) {
                caughtUpMs = heardMs;
            }
        }
    }

    private void onOutOfRange(Request request) {
        ask(link.client().startOffset(request.wanted().partition()), startOffset -> {
            boolean wasTooLow = request.wanted().offset() < startOffset;
            sourceStartOffset = startOffset;
            if (wasTooLow || request.wanted().offset() != request.endOffset() || !isCurrent(request)) {
                return;
            }
            if (request.leader().highWatermark() == request.leader().log().startOffset()
                    && request.wanted().lastFetchedEpoch() < 0) {
                truncate(request, 0); // The copy holds no record, and starts beyond the source's end.
            } else {
                onFailure(Outcome.refused(
                        ErrorCode.OFFSET_OUT_OF_RANGE,
                        "The source lacks offset " + request.endOffset() + ", at which the copy ends."));
            }
        });
    }

    /** Fetches from older brokers name no topic id, so the source is asked first whether the topic is still the same. */
    private void truncate(Request request, long offset) {
        ask(
                link.client()
                        .metadata(List.of(name.topic()))
                        .thenApply(fresh -> fresh.flatMap(metadata -> metadata.route(name, sourceTopicId))),
                route -> {
                    if (!isCurrent(request)) {
                        return;
                    }
                    Outcome<Done> allowed = route.equals(request.wanted().partition())
                            ? mayTruncate(request, offset)
                            : Outcome.refused(
                                    ErrorCode.FENCED_LEADER_EPOCH,
                                    "The partition is changing its leader at the source.");
                    if (!allowed.isOk()) {
                        onFailure(allowed);
                        return;
                    }
                    isTruncated = true;
                    truncatedInEpoch = request.leader().leaderEpoch();
                    matchedEpoch = -1;
                    directWrites.onTruncated();
                    request.leader().copy().truncateTo(offset);
                });
    }

    private Outcome<Done> mayTruncate(Request request, long offset) {
        Leader leader = request.leader();
        String lacking = "The source lacks offsets " + offset + " to " + (request.endOffset() - 1) + ", which ";
        if (leader.remoteLog().isTiered() && offset < leader.remoteLog().stableEndOffset()) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    lacking + "are in the object store. Delete the topic here, and it is copied anew.");
        }
        int promotionEpoch =
                requireNonNull(shard.image().links().topic(topicId)).promotionEpoch();
        if (promotionEpoch > 0
                && leader.copy().lastEpoch() < promotionEpoch
                && !link.settings().mayTruncate()) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION,
                    lacking + "were written here. Save what you need of them, and run: millrace link alter "
                            + link.name() + " --truncate");
        }
        return Done.OK;
    }

    private void followStartOffset() {
        Outcome<Leader> leader = leader();
        if (!isDeleting && leader.isOk()) {
            long offset = Math.min(sourceStartOffset, leader.value().highWatermark());
            if (offset > leader.value().log().startOffset()) {
                isDeleting = true;
                leader.value().deleteBefore(offset, DELETE_TIMEOUT_MS, outcome -> isDeleting = false);
            }
        }
    }

    private <T> void ask(CompletableFuture<Outcome<T>> request, Consumer<T> onValue) {
        isBusy = true;
        link.context().follow(request, outcome -> {
            isBusy = false;
            if (outcome.isOk()) {
                onValue.accept(outcome.value());
            } else {
                onFailure(outcome);
            }
            link.wake();
        });
    }

    private void onFailure(Outcome<?> refusal) {
        if (failure.isEmpty()) {
            failingSinceMs = nowMs();
        }
        failure = refusal.message();
        notBeforeMs = nowMs() + (problem().isEmpty() ? RETRY_MS : SLOW_RETRY_MS);
        link.routes().refresh();
    }

    /** Nothing else appends to a copy, so the log is as it was if the leader is the same. */
    private boolean isCurrent(Request request) {
        Outcome<Leader> leader = leader();
        return leader.isOk()
                && leader.value().equals(request.leader())
                && leader.value().log().endOffset() == request.endOffset()
                && shard.image().links().isCopy(topicId);
    }

    private PartitionId id() {
        return new PartitionId(topicId, name.partition());
    }

    private long nowMs() {
        return shard.loop().nowMs();
    }
}
