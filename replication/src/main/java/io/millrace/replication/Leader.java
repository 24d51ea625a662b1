package io.millrace.replication;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.TimestampType;
import io.millrace.storage.EpochEnd;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.SequenceVerdict;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leads a partition for one leader epoch: takes writes, feeds followers and moves the high watermark. Shard only. */
public final class Leader implements Role, Ticker.Waiter {
    private static final Logger LOG = LoggerFactory.getLogger(Leader.class);

    private final Term term;
    private final PartitionLog log;

    private final IsrTracker isr;
    private final LeaderCleaning cleaning;
    private final WaitingWrites<Appended> awaitingCommit = new WaitingWrites<>();
    private final WaitingWrites<Appended> awaitingFlush = new WaitingWrites<>();
    private final Traffic traffic;
    private final List<Feed> feeds = new ArrayList<>(2);
    private Set<Runnable> watchers = new LinkedHashSet<>();
    private boolean failing;
    private boolean ended;

    Leader(Term term, Partition state) {
        this.term = term;
        this.log = term.log();

        this.traffic = new Traffic(term.nowMs());
        this.isr = new IsrTracker(term, state);
        this.cleaning = new LeaderCleaning(term, isr, this::announce);
    }

    public int leaderEpoch() {
        return term.leaderEpoch();
    }

    /** For reading, and only below the high watermark if it is for a client. */
    public PartitionLog log() {
        return log;
    }

    public Traffic traffic() {
        return traffic;
    }

    public long highWatermark() {
        return log.highWatermark();
    }

    /** A transaction counts as open until its marker is below the high watermark, so the two move together. */
    public long lastStableOffset() {
        return log.lastStableOffset();
    }

    /** Until it holds, an earlier leader may have shown clients a higher watermark than this one's. */
    public boolean hasCurrentWatermark() {
        return highWatermark() >= isr.epochStartOffset();
    }

    /** Counts this epoch even if nothing has been written in it. */
    public EpochEnd endOfEpoch(int epoch) {
        return epoch >= leaderEpoch() ? new EpochEnd(leaderEpoch(), log.endOffset()) : log.endOfEpoch(epoch);
    }

    /** Readers pass on what the log throws, so that damage is repaired and a failed disk given up. */
    public void onError(IOException error) {
        if (!ended) {
            term.replica().onError(error);
        }
    }

    /** Runs the watcher once, when the high watermark or the log start next moves, or this epoch ends. */
    public void watch(Runnable watcher) {
        watchers.add(watcher);
    }

    public void unwatch(Runnable watcher) {
        watchers.remove(watcher);
    }

    /**
     * Appends a validated batch, unless it is a duplicate.
     *
     * @param mayStartMidway asked if the log knows nothing of the producer, yet this is not its first batch
     */
    public void append(
            RecordBatch batch,
            Acks acks,
            int timeoutMs,
            BooleanSupplier mayStartMidway,
            Consumer<Outcome<Appended>> reply) {
        SequenceVerdict verdict = log.checkSequence(batch);
        Outcome<Appended> refusal = refusal(batch, acks, verdict, mayStartMidway);
        if (refusal != null) {
            reply.accept(refusal);
            return;
        }
        boolean duplicate = verdict.kind() == SequenceVerdict.Kind.DUPLICATE;
        if (!duplicate) {
            try {
                write(batch);
            } catch (IOException e) {
                reply.accept(storageFailure(e));
                return;
            }
        }
        long appendTimeMs = duplicate ? verdict.timestamp() : batch.maxTimestamp();
        var result = new Appended(
                duplicate ? verdict.baseOffset() : batch.baseOffset(),
                batch.timestampType() == TimestampType.LOG_APPEND_TIME ? appendTimeMs : -1,
                log.startOffset());
        if (acks == Acks.NONE) {
            reply.accept(Outcome.ok(result));
        } else {
            long endOffset = duplicate ? verdict.nextOffset() : batch.nextOffset();
            (acks == Acks.ALL ? awaitingCommit : awaitingFlush).add(endOffset, term.nowMs() + timeoutMs, result, reply);
        }
        advance();
        term.shard().ticker().add(this);
    }

    /** Ends a producer's transaction here. Unless it is refused, the marker is in the log when this returns. */
    public void appendMarker(Marker marker, int timeoutMs, Consumer<Outcome<Appended>> reply) {
        append(marker.toBatch(term.shard().context().clock().millis()), Acks.ALL, timeoutMs, () -> true, reply);
    }

    /** Moves the log start up to a committed offset, and answers with the start once every live replica has it. */
    public void deleteBefore(long offset, int timeoutMs, Consumer<Outcome<Long>> reply) {
        cleaning.deleteBefore(offset, timeoutMs, reply);
        term.shard().ticker().add(this);
    }

    @Override
    public void onImage(Partition state) {
        boolean newReplicas = !state.replicas().equals(isr.state().replicas());
        isr.onImage(state);
        if (newReplicas) {
            cleaning.expectReports();
            // A new replica may have heard of its move first, and have nothing more to say.
            List.copyOf(feeds).forEach(this::onConfirmed);
        }
        cleaning.onProgress();
        advance();
        review();
    }

    @Override
    public void onSettings() {
        cleaning.configure();
    }

    @Override
    public void onPersisted() {
        advance();
        cleaning.onProgress();
    }

    @Override
    public boolean onTick(long nowMs) {
        if (ended) {
            return false;
        }
        failWaiting(nowMs, ErrorCode.REQUEST_TIMED_OUT, " did not confirm the write in time; it may yet commit.");
        boolean waits = isr.review();
        return waits
                || !awaitingCommit.isEmpty()
                || !awaitingFlush.isEmpty()
                || !cleaning.deletions().isEmpty();
    }

    /** Whatever the watermark does next, the offsets that writes wait for may come to hold other records. */
    @Override
    public void end() {
        ended = true;
        cleaning.close();
        failWaiting(Long.MAX_VALUE, ErrorCode.LEADERSHIP_LOST, " changed leader before the write committed.");
        List.copyOf(feeds).forEach(Feed::drop);
        wakeWatchers();
    }

    TopicPartition name() {
        return term.name();
    }

    long wantedStartOffset() {
        return cleaning.wantedStartOffset();
    }

    long purgeOffset() {
        return cleaning.purgeOffset();
    }

    boolean waitsFor(int followerId) {
        return isr.counts(followerId);
    }

    void attach(Feed feed) {
        feeds.stream()
                .filter(older -> older.followerId() == feed.followerId())
                .toList()
                .forEach(Feed::drop);
        feeds.add(feed);
        onConfirmed(feed);
        review();
    }

    void detach(Feed feed) {
        feeds.remove(feed);
        isr.onDetached(feed);
    }

    void onConfirmed(Feed feed) {
        cleaning.onReport(feed);
        if (isr.onConfirmed(feed)) {
            advance();
        } else {
            review();
        }
    }

    private @Nullable Outcome<Appended> refusal(
            RecordBatch batch, Acks acks, SequenceVerdict verdict, BooleanSupplier mayStartMidway) {
        Partition state = isr.state();
        if (acks == Acks.ALL && state.isUnderMinIsr()) {
            return Outcome.refused(
                    ErrorCode.NOT_ENOUGH_REPLICAS,
                    name() + " has " + state.isr().size() + " replica(s) in sync, and needs " + state.minIsr() + ".");
        }
        int segmentBytes = log.settings().segmentBytes();
        if (batch.sizeInBytes() > segmentBytes && !batch.isControl()) {
            return Outcome.refused(
                    ErrorCode.RECORD_LIST_TOO_LARGE, "The batch is larger than segment.bytes, " + segmentBytes + ".");
        }
        return switch (verdict.kind()) {
            case ACCEPT, DUPLICATE -> null;
            case UNKNOWN_PRODUCER -> mayStartMidway.getAsBoolean() ? null : outOfOrder(batch);
            case OUT_OF_ORDER -> outOfOrder(batch);
            case STALE_EPOCH ->
                Outcome.refused(
                        ErrorCode.INVALID_PRODUCER_EPOCH,
                        "Producer " + batch.producerId() + " has a later epoch than " + batch.producerEpoch() + ".");
            case STALE_COORDINATOR ->
                Outcome.refused(
                        ErrorCode.TRANSACTION_COORDINATOR_FENCED,
                        "A later coordinator has written to " + name() + " for producer " + batch.producerId() + ".");
            case OUTSIDE_TRANSACTION ->
                Outcome.refused(
                        ErrorCode.INVALID_TXN_STATE,
                        "Producer " + batch.producerId() + " has a transaction open in " + name()
                                + ", and the batch is not transactional.");
            case TOO_MANY_TRANSACTIONS ->
                Outcome.refused(ErrorCode.POLICY_VIOLATION, name() + " has as many open transactions as it allows.");
        };
    }

    private Outcome<Appended> outOfOrder(RecordBatch batch) {
        return Outcome.refused(
                ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
                "Sequence " + batch.baseSequence() + " of producer " + batch.producerId() + " is not the next in "
                        + name() + ".");
    }

    private void write(RecordBatch batch) throws IOException {
        log.appendAsLeader(batch, leaderEpoch());
        failing = false;
        traffic.onWritten(batch.sizeInBytes());
        isr.onAppended();
        feeds.forEach(Feed::onAppended);
        term.flusher().onAppended();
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
        long replicated = isr.replicatedOffset();
        if (replicated > highWatermark()) {
            log.setHighWatermark(replicated);
            cleaning.onCommitted();
            announce();
        }
        awaitingFlush.acknowledgeUpTo(term.flusher().confirmedOffset());
        awaitingCommit.acknowledgeUpTo(highWatermark());
    }

    private void announce() {
        feeds.forEach(Feed::onWatermark);
        wakeWatchers();
    }

    private void review() {
        if (isr.review()) {
            term.shard().ticker().add(this);
        }
    }

    private void failWaiting(long dueMs, ErrorCode error, String reason) {
        awaitingCommit.fail(dueMs, () -> Outcome.refused(error, name() + reason));
        awaitingFlush.fail(dueMs, () -> Outcome.refused(error, name() + reason));
        cleaning.deletions().fail(dueMs, () -> Outcome.refused(error, name() + reason));
    }

    private void wakeWatchers() {
        if (!watchers.isEmpty()) {
            Set<Runnable> woken = watchers;
            watchers = new LinkedHashSet<>();
            woken.forEach(Runnable::run);
        }
    }
}
