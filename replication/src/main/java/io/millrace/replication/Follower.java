package io.millrace.replication;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.replication.proto.Divergence;
import io.millrace.replication.proto.Follow;
import io.millrace.replication.proto.Origin;
import io.millrace.replication.proto.Progress;
import io.millrace.replication.proto.Push;
import io.millrace.replication.proto.Repair;
import io.millrace.replication.proto.RepairRequest;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.LogOrigin;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies a partition from its leader, and confirms what it has. */
final class Follower implements ReplicaRole, ReadableReplica, Repairer.Sources, HeldPushes.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);

    /** For this long after a consumer last waited here, the leader sends each new high watermark at once. */
    private static final long READER_IDLE_MS = 60_000;

    private final EpochContext context;
    private final Replica replica;
    private final PartitionLog log;

    private final LogStartAdvancer start;
    private final CompactionRunner compaction;
    private final int leaderId;
    private final Repairer repairer;
    private final PurgedOffsetWriter purged;
    private final HeldPushes held;
    private final ReplicaWatchers watchers = new ReplicaWatchers();
    private ReplicaFetcher fetcher;
    private RemoteLog remote = RemoteLog.EMPTY;
    private long handle;
    private boolean hasHeardFromLeader;

    /** The leader has found this log to be a prefix of its own, on a stream that is still open. */
    private boolean isCopying;

    private boolean isInIsr;
    private long hasReadersUntilMs = Long.MIN_VALUE;
    private long leaderCleanedOffset;
    private long purgeOffset;
    private long leaderHighWatermark;

    Follower(EpochContext context, int leaderId) {
        this.context = context;
        this.replica = context.replica();
        this.log = context.log();
        this.fetcher = context.fetcherFrom(leaderId);
        this.start = new LogStartAdvancer(context);
        this.compaction = new CompactionRunner(
                context, () -> new CompactionGoals(context.policy(), leaderCleanedOffset, purgeOffset));
        this.leaderId = leaderId;
        this.repairer = new Repairer(context, this);
        this.purged = new PurgedOffsetWriter(context);
        this.held = new HeldPushes(context.shard().appendGates(), context.name(), this);
        this.handle = fetcher.add(this);
        log.setSoleCopy(false);
    }

    /** A follower that may be far behind serves nobody, so that its consumers go back to the leader. */
    boolean mayServeConsumers() {
        return isCopying && isInIsr && !replica.isExcludedFromIsr();
    }

    @Override
    public ReadableLog log() {
        return log;
    }

    @Override
    public long logStartOffset() {
        return remote.isTiered() ? remote.startOffset() : log.startOffset();
    }

    @Override
    public long highWatermark() {
        return log.highWatermark();
    }

    @Override
    public long lastStableOffset() {
        return log.lastStableOffset();
    }

    @Override
    public EpochEnd endOfEpoch(int epoch) {
        return log.endOfEpoch(epoch);
    }

    @Override
    public void watch(Runnable watcher) {
        context.checkOnShard();
        hasReadersUntilMs = context.nowMs() + READER_IDLE_MS;
        watchers.add(watcher);
    }

    @Override
    public void unwatch(Runnable watcher) {
        watchers.remove(watcher);
    }

    @Override
    public void onError(IOException error) {
        replica.onError(error);
    }

    void onDisconnected() {
        held.discard();
        isCopying = false;
        watchers.wake();
    }

    Follow describe() {
        return Follow.newBuilder()
                .setHandle(handle)
                .setTopic(context.name().topic())
                .setTopicId(MetadataProtos.of(context.topicId()))
                .setPartition(context.name().partition())
                .setLeaderEpoch(context.leaderEpoch())
                .setEndOffset(log.endOffset())
                .setLastEpoch(log.lastEpoch())
                .setLogStartOffset(log.startOffset())
                .setCleanedOffset(log.compactor().cleanedOffset())
                .setPurgedOffset(log.flags().purgedOffset())
                .setConfirmedOffset(confirmedOffset())
                .build();
    }

    Progress progress() {
        return Progress.newBuilder()
                .setHandle(handle)
                .setHasReaders(!watchers.isEmpty() || context.nowMs() < hasReadersUntilMs)
                .setLogStartOffset(log.startOffset())
                .setCleanedOffset(log.compactor().cleanedOffset())
                .setPurgedOffset(log.flags().purgedOffset())
                .setConfirmedOffset(confirmedOffset())
                .build();
    }

    long offsetLag() {
        return Math.max(0, leaderHighWatermark - log.endOffset());
    }

    void onPush(Push push) {
        if (push.hasLeaderShard()) {
            switchTo(context.fetcherFrom(leaderId, push.getLeaderShard()));
            return;
        }
        if (push.hasDivergence()) {
            truncate(push.getDivergence());
            return;
        }
        if (push.hasOrigin()) {
            restartAt(push.getOrigin());
            return;
        }
        if (!push.getRepairs() && replica.isExcludedFromIsr()) {
            replica.refetchFromLeader();
            return;
        }
        hasHeardFromLeader = true;
        isCopying = true;
        // Before the append, since a new log start offset can free a disk that is too full for the batches.
        followWatermarks(push);
        held.add(push);
    }

    @Override
    public void append(ByteString batches, Push latest) {
        long startMs = context.nowMs();
        try {
            log.appendAsFollower(batches.asReadOnlyByteBuffer());
        } catch (IOException e) {
            replica.backOff(e);
            return;
        }
        context.onAppended(startMs);
        context.flusher().onAppended();
        fetcher.report(this);
        followWatermarks(latest);
    }

    @Override
    public void pauseFetching() {
        fetcher.remove(handle);
        isCopying = false;
        watchers.wake();
    }

    @Override
    public void resumeFetching() {
        switchTo(context.fetcherFrom(leaderId));
    }

    void onRepair(Repair message) {
        repairer.onMessage(
                leaderId,
                message,
                reply -> fetcher.send(Repair.newBuilder().setHandle(handle).setReply(reply)));
    }

    @Override
    public List<Integer> ids() {
        return List.of(leaderId);
    }

    @Override
    public boolean ask(int id, RepairRequest request) {
        if (hasHeardFromLeader) {
            fetcher.send(Repair.newBuilder().setHandle(handle).setRequest(request));
        }
        return hasHeardFromLeader;
    }

    @Override
    public boolean mayGiveUp() {
        return false;
    }

    @Override
    public void onMismatch() {
        if (replica.isExcludedFromIsr()) {
            replica.refetchFromLeader();
        }
    }

    @Override
    public void onImage(Partition state) {
        remote = context.image().remote().log(context.partitionId());
        isInIsr = state.isr().contains(context.brokerId());
        if (!isInIsr) {
            watchers.wake();
        }
        repairer.review();
    }

    @Override
    public void onSettings() {
        compaction.configure();
    }

    @Override
    public void onPersisted() {
        repairer.review();
        start.review();
        compaction.review();
        fetcher.report(this);
    }

    @Override
    public void end() {
        start.close();
        compaction.close();
        repairer.close();
        purged.close();
        held.close();
        fetcher.remove(handle);
        onDisconnected();
    }

    /** The old fetcher must forget this follower first, or it would report progress under the new handle. */
    private void switchTo(ReplicaFetcher next) {
        fetcher.remove(handle);
        fetcher = next;
        handle = next.add(this);
    }

    /** A damaged replica stays out of the ISR until it is repaired. */
    private long confirmedOffset() {
        return replica.isExcludedFromIsr() ? 0 : context.flusher().confirmedOffset();
    }

    private void followWatermarks(Push push) {
        long committedOffset = Math.min(push.getHighWatermark(), log.endOffset());
        if (committedOffset > log.highWatermark()) {
            log.setHighWatermark(committedOffset);
            watchers.wake();
        }
        leaderHighWatermark = push.getHighWatermark();
        if (offsetLag() == 0) {
            context.flusher().onCaughtUp();
        }
        leaderCleanedOffset = push.getCleanedOffset();
        purgeOffset = push.getPurgeOffset();
        purged.raiseTo(push.getPurgedOffset());
        start.advanceTo(push.getLogStartOffset());
        compaction.review();
    }

    private void restartAt(Origin origin) {
        LOG.info(
                "Deleting the log of {}, which ends at offset {}, to fetch from the leader's first segment at offset {}",
                context.name(),
                log.endOffset(),
                origin.getOffset());
        replica.restartAt(new LogOrigin(
                origin.getOffset(), ByteBuffer.wrap(origin.getSnapshot().toByteArray())));
    }

    /**
     * Truncates by leader epoch (KIP-101). This log may lack the epoch that the leader named, so the follower fetches
     * again afterwards and may be told to truncate further (KIP-279).
     */
    private void truncate(Divergence divergence) {
        long offset = Math.min(
                divergence.getEndOffset(), log.endOfEpoch(divergence.getEpoch()).endOffset());
        if (offset < log.highWatermark()) {
            LOG.warn(
                    "Truncating {} to offset {}, below its high watermark: the new leader lacks those committed records",
                    context.name(),
                    offset);
        } else {
            LOG.info(
                    "Truncating {} to offset {} from log end offset {}: the records were not committed",
                    context.name(),
                    offset,
                    log.endOffset());
        }
        replica.truncate(offset);
    }
}
