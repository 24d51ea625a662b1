package io.millrace.replication;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.proto.IsrProposal;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.TimestampType;
import io.millrace.remote.RemoteTimeSearch;
import io.millrace.remote.store.StoreException;
import io.millrace.replication.isr.FollowerLag;
import io.millrace.replication.isr.IsrState;
import io.millrace.replication.proto.RepairRequest;
import io.millrace.replication.tiering.LeaderTiering;
import io.millrace.replication.tiering.PartitionCut;
import io.millrace.replication.tiering.TieredLog;
import io.millrace.replication.tiering.UploadLag;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Leads a partition for one leader epoch: appends writes, serves followers and advances the high watermark. Use it only
 * on its shard.
 */
public final class Leader implements ReplicaRole, ReadableReplica {
    private static final Logger LOG = LoggerFactory.getLogger(Leader.class);
    private static final int MAX_BATCHES_PER_WRITE = 64;

    /** Timeouts that are close together share one scan of the pending acks. */
    private static final long MIN_TIMER_DELAY_MS = 50;

    private final EpochContext context;
    private final PartitionLog log;

    private final IsrState isr;
    private final DeadlineTimer timer;
    private final LeaderCleaning cleaning;
    private final LeaderTiering tiering;
    private final Repairer repairer;
    private final LeaderCopy copy;
    private final PendingAcks<Appended> awaitingCommit = new PendingAcks<>();
    private final PendingAcks<Appended> awaitingFlush = new PendingAcks<>();
    private final PartitionTraffic traffic;
    private final List<FollowerProgress> followers = new ArrayList<>(2);
    private final ReplicaWatchers watchers = new ReplicaWatchers();

    /** Set while the partition is tiered. */
    private @Nullable TieredLog tieredLog;

    private boolean failing;
    private boolean ended;

    Leader(EpochContext context, Partition state) {
        this.context = context;
        this.log = context.log();

        this.traffic = new PartitionTraffic(context.nowMs());
        this.isr = new IsrState(
                context.name(),
                log.topicId(),
                state,
                log.endOffset(),
                log.highWatermark(),
                new IsrState.Timeouts(context.maxLagMs(), AlterPartitionBatcher.REPEAT_MS),
                context.nowMs());
        this.timer = context.newTimer(this::onTimer);
        this.cleaning = new LeaderCleaning(context, isr, this::announce);
        this.tiering = cleaning.tiering();
        this.repairer = new Repairer(context, new Followers());
        this.copy = new LeaderCopy(context, this);
        updateTieredLog();
    }

    public int leaderEpoch() {
        return context.leaderEpoch();
    }

    @Override
    public ReadableLog log() {
        return tieredLog != null ? tieredLog : log;
    }

    @Override
    public @Nullable CompletableFuture<Done> loadRemote(long offset) {
        return tieredLog == null ? null : tieredLog.load(offset);
    }

    /** What the object store adds to a search of {@link #log} from an offset on. Call it in the same task. */
    public @Nullable RemoteTimeSearch remoteHalfOf(TimeSearch search, long fromOffset) {
        return tieredLog == null ? null : tieredLog.remoteHalfOf(search.query(), fromOffset);
    }

    public LeaderCopy copy() {
        return copy;
    }

    public RemoteLog remoteLog() {
        return tiering.remote();
    }

    /** The first offset that consumers read from this broker's disk. */
    public long localStartOffset() {
        return Math.max(log.startOffset(), tiering.startOffset());
    }

    /** Completes once the object store has the log up to its present high watermark. Cancelling it gives the cut up. */
    public CompletableFuture<Outcome<PartitionCut>> cut() {
        CompletableFuture<Outcome<PartitionCut>> cut = tiering.cut();
        cut.whenCompleteAsync(
                (outcome, cancellation) -> {
                    if (!ended) {
                        cleaning.onCommitted(); // Compaction may go on.
                    }
                },
                context.loop());
        return cut;
    }

    public UploadLag uploadLag() {
        return tiering.lag();
    }

    /** Where a follower that has none of the local segments begins: it need not copy what the object store has. */
    long originForNewFollower() {
        return log.logStart().segmentBaseAt(Math.min(tiering.deletableOffset(), log.highWatermark()));
    }

    PartitionLog partitionLog() {
        return log;
    }

    public PartitionTraffic traffic() {
        return traffic;
    }

    List<FollowerLag> followerLags() {
        return isr.followerLags(context.nowMs());
    }

    @Override
    public long highWatermark() {
        return log.highWatermark();
    }

    @Override
    public long lastStableOffset() {
        return log.lastStableOffset();
    }

    /** Until this holds, an earlier leader may have shown clients a higher high watermark (KIP-207). */
    public boolean hasCurrentWatermark() {
        return isr.hasCurrentWatermark();
    }

    /** The answer to OffsetForLeaderEpoch. The current epoch counts even if nothing has been written in it. */
    @Override
    public EpochEnd endOfEpoch(int epoch) {
        return epoch >= leaderEpoch() ? new EpochEnd(leaderEpoch(), log.endOffset()) : log.endOfEpoch(epoch);
    }

    @Override
    public void onError(IOException error) {
        if (!ended && !(error instanceof StoreException)) {
            context.replica().onError(error);
        }
    }

    @Override
    public void watch(Runnable watcher) {
        context.checkOnShard();
        watchers.add(watcher);
    }

    @Override
    public void unwatch(Runnable watcher) {
        watchers.remove(watcher);
    }

    /** Whether that follower is fetching, and has confirmed that its log reaches this offset. */
    public boolean canBeReadAt(int followerId, long offset) {
        return followers.stream()
                .anyMatch(follower -> follower.followerId() == followerId
                        && follower.startOffset() <= offset
                        && offset <= follower.confirmedOffset());
    }

    /** Appends a validated batch, unless it is a duplicate. */
    public void append(Write write) {
        append(List.of(write));
    }

    /** Appends the batches as if they came one by one, but with fewer writes to the file. */
    public void append(List<Write> writes) {
        context.checkOnShard();
        for (int done = 0; done < writes.size(); ) {
            done += appendSome(writes.subList(done, writes.size()));
        }
        if (!ended) {
            advance();
            setTimer();
        }
    }

    /** Appends batches of a backup or a link as they are. They must continue the log, in no later epoch than this leader's. */
    public Outcome<Done> appendCopied(ByteBuffer batches) {
        context.checkOnShard();
        if (ended) {
            return Replica.notLeader(name());
        }
        long startMs = context.nowMs();
        Outcome<Done> outcome = Done.OK;
        try {
            log.appendAsFollower(batches);
            failing = false;
        } catch (IOException e) {
            outcome = storageFailure(e).refusal();
        }
        onAppended(startMs); // Some batches may be in the log, even after a failure.
        advance();
        setTimer();
        return outcome;
    }

    /** Ends a producer's transaction here. Unless it is refused, the marker is in the log when this returns. */
    public void appendMarker(Marker marker, int timeoutMs, Consumer<Outcome<Appended>> reply) {
        append(new Write(marker.toBatch(context.wallClockMs()), Acks.ALL, timeoutMs, () -> true, reply));
    }

    /**
     * DeleteRecords (KIP-107): raises the log start offset to a committed offset, and responds once every live replica
     * has stored it.
     */
    public void deleteBefore(long offset, int timeoutMs, Consumer<Outcome<Long>> reply) {
        context.checkOnShard();
        cleaning.deleteBefore(offset, timeoutMs, reply);
        setTimer();
    }

    @Override
    public void onImage(Partition state) {
        boolean newReplicas = !state.replicas().equals(isr.partition().replicas());
        isr.onPartitionChanged(state);
        log.setSoleCopy(state.isr().size() == 1 && !state.isUnderMinIsr());
        if (newReplicas) {
            cleaning.expectReports();
            // A new replica may have learnt of its reassignment first, and have sent its only progress report already.
            List.copyOf(followers).forEach(this::onConfirmed);
        }
        if (tiering.onImage()) {
            updateTieredLog();
            cleaning.onRemoteLogChanged();
            watchers.wake();
        }
        cleaning.onProgress();
        advance();
        review();
        repairer.review();
    }

    @Override
    public void onSettings() {
        cleaning.configure();
    }

    @Override
    public void onPersisted() {
        updateTieredLog();
        advance();
        cleaning.onProgress();
        repairer.review();
    }

    /** Fails all waiting writes: under the next leader, their offsets may come to hold other records. */
    @Override
    public void end() {
        ended = true;
        timer.close();
        cleaning.close();
        repairer.close();
        if (tieredLog != null) {
            tieredLog.close();
        }
        failWaiting(Long.MAX_VALUE, ErrorCode.LEADERSHIP_LOST, " changed leader before the write committed.");
        List.copyOf(followers).forEach(FollowerProgress::drop);
        watchers.wake();
    }

    @Override
    public String toString() {
        return "The leader of " + isr;
    }

    boolean hasEnded() {
        return ended;
    }

    TopicPartition name() {
        return context.name();
    }

    long wantedStartOffset() {
        return cleaning.wantedStartOffset();
    }

    long purgeOffset() {
        return cleaning.purgeOffset();
    }

    long wantedPurgedOffset() {
        return cleaning.wantedPurgedOffset();
    }

    boolean mayHaveMissedPurge(int followerId, long endOffset) {
        return cleaning.mayHaveMissedPurge(followerId, endOffset);
    }

    Repairer repairer() {
        return repairer;
    }

    boolean waitsFor(int followerId) {
        return isr.isInMaximalIsr(followerId);
    }

    void attach(FollowerProgress follower) {
        followers.stream()
                .filter(older -> older.followerId() == follower.followerId())
                .toList()
                .forEach(FollowerProgress::drop);
        followers.add(follower);
        onConfirmed(follower);
        review();
    }

    void detach(FollowerProgress follower) {
        followers.remove(follower);
        isr.onDetached(follower);
        if (!ended) {
            cleaning.reviewSoon();
        }
    }

    void onConfirmed(FollowerProgress follower) {
        cleaning.onReport(follower);
        if (isr.onConfirmed(follower)) {
            advance();
        } else {
            review();
        }
    }

    /** Handles the first write, and those that can share its append. Returns how many it has handled. */
    private int appendSome(List<Write> writes) {
        Write first = writes.get(0);
        if (ended) {
            first.reply().accept(Replica.notLeader(name()));
            return 1;
        }
        SequenceVerdict verdict = log.checkSequence(first.batch());
        Outcome<Appended> refusal = WriteRules.refusal(context, isr.partition(), first, verdict);
        if (refusal != null) {
            first.reply().accept(refusal);
            return 1;
        }
        if (verdict.kind() == SequenceVerdict.Kind.DUPLICATE) {
            answerWhenSafe(first, verdict.baseOffset(), verdict.nextOffset(), verdict.timestamp());
            return 1;
        }
        try {
            return write(writes);
        } catch (IOException e) {
            first.reply().accept(storageFailure(e));
            return 1;
        }
    }

    private int write(List<Write> writes) throws IOException {
        var batches = new ArrayList<RecordBatch>();
        for (Write write : writes) {
            // WriteRules checked only the first write, and its verdict depends on acks.
            if (write.acks() != writes.get(0).acks() || batches.size() == MAX_BATCHES_PER_WRITE) {
                break;
            }
            batches.add(write.batch());
        }
        long startMs = context.nowMs();
        int count = log.appendAsLeader(batches, leaderEpoch());
        failing = false;
        onAppended(startMs);
        for (Write write : writes.subList(0, count)) {
            RecordBatch batch = write.batch();
            traffic.onWritten(batch.sizeInBytes());
            answerWhenSafe(write, batch.baseOffset(), batch.nextOffset(), batch.maxTimestamp());
        }
        return count;
    }

    private void onAppended(long startMs) {
        isr.onAppended(log.endOffset(), context.onAppended(startMs));
        followers.forEach(FollowerProgress::onAppended);
        context.flusher().onAppended();
    }

    private void answerWhenSafe(Write write, long baseOffset, long endOffset, long timestamp) {
        boolean hasAppendTime = write.batch().timestampType() == TimestampType.LOG_APPEND_TIME;
        var result = new Appended(baseOffset, hasAppendTime ? timestamp : -1, tiering.startOffset());
        if (write.acks() == Acks.NONE) {
            write.reply().accept(Outcome.ok(result));
        } else {
            (write.acks() == Acks.ALL ? awaitingCommit : awaitingFlush)
                    .add(endOffset, context.nowMs() + write.timeoutMs(), result, write.reply());
        }
    }

    private Outcome<Appended> storageFailure(IOException cause) {
        onError(cause);
        if (!failing) {
            failing = true;
            LOG.error("{} refuses writes until its disk takes them again: {}", name(), cause.toString());
        }
        return Outcome.refused(
                ErrorCode.KAFKA_STORAGE_ERROR, "Writing to " + name() + " failed: " + cause.getMessage());
    }

    private void advance() {
        Invariants.check(
                log.highWatermark() == isr.highWatermark(),
                () -> "the log has high watermark " + log.highWatermark() + ", but its leader has " + isr);
        if (isr.advanceHighWatermark(context.flusher().confirmedOffset())) {
            log.setHighWatermark(isr.highWatermark());
            cleaning.onCommitted();
            followers.forEach(FollowerProgress::onHighWatermark);
            watchers.wake();
        }
        awaitingFlush.acknowledgeUpTo(context.flusher().confirmedOffset());
        awaitingCommit.acknowledgeUpTo(highWatermark());
    }

    private void updateTieredLog() {
        if (!tiering.remote().isTiered()) {
            tieredLog = null;
            return;
        }
        if (tieredLog == null) {
            tieredLog = new TieredLog(context, watchers::wake);
        }
        tieredLog.update(tiering.remote());
    }

    private void announce() {
        followers.forEach(FollowerProgress::announce);
        watchers.wake();
    }

    private void review() {
        IsrProposal proposal = isr.review(context.image(), context.nowMs());
        if (proposal != null) {
            context.alterPartition().add(proposal);
        }
        setTimer();
    }

    /** One timer serves the ISR and all waiting requests. While writes commit, it expires once per request timeout. */
    private void setTimer() {
        long nowMs = context.nowMs();
        long delayMs = Math.min(
                Math.min(isr.msUntilReview(nowMs), cleaning.deletions().msUntilTimeout(nowMs)),
                Math.min(awaitingCommit.msUntilTimeout(nowMs), awaitingFlush.msUntilTimeout(nowMs)));
        timer.checkWithin(Math.max(MIN_TIMER_DELAY_MS, delayMs));
    }

    private void onTimer() {
        failWaiting(
                context.nowMs(), ErrorCode.REQUEST_TIMED_OUT, " did not confirm the write in time; it may yet commit.");
        review();
    }

    private void failWaiting(long dueMs, ErrorCode error, String reason) {
        awaitingCommit.fail(dueMs, () -> Outcome.refused(error, name() + reason));
        awaitingFlush.fail(dueMs, () -> Outcome.refused(error, name() + reason));
        cleaning.deletions().fail(dueMs, () -> Outcome.refused(error, name() + reason));
    }

    private final class Followers implements Repairer.Sources {
        @Override
        public List<Integer> ids() {
            return isr.partition().replicas().stream()
                    .filter(id ->
                            id != isr.partition().leader() && context.image().broker(id) != null)
                    .toList();
        }

        @Override
        public boolean ask(int id, RepairRequest request) {
            for (FollowerProgress follower : followers) {
                if (follower.followerId() == id) {
                    return follower.ask(request);
                }
            }
            return false;
        }

        @Override
        public boolean mayGiveUp() {
            return true;
        }

        @Override
        public boolean dropInFavourOfStore(long endOffset) {
            return cleaning.dropLocalCopies(endOffset);
        }
    }
}
