package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.LogDirSpace;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.RelocatableDisk;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.producer.ProducerStateTable;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.read.AbortedTransactionSearch;
import io.millrace.storage.read.EmptyBatchFilter;
import io.millrace.storage.read.EmptyBatchTails;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.LogReader;
import io.millrace.storage.read.LogSpan;
import io.millrace.storage.read.TimeQuery;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.segment.EpochEnd;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.LogSettings;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import io.millrace.storage.segment.Truncation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One replica's log: an append-only run of batches with consecutive offsets and leader epochs that never fall.
 *
 * <p>One thread at a time is the log's owner: its shard, or an I/O thread while the log is opened or truncated. Work
 * that waits for the disk is returned as an {@link IoTask}, which runs while the owner carries on. A log's tasks and
 * truncations run one after another, in order, unless their methods say otherwise.
 */
public final class PartitionLog implements ReadableLog {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionLog.class);

    private static final String HALF_DONE = "a change to its files failed half-way, and a restart must recover it";

    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private final LogReader reader;
    private final LogFlusher flusher;
    private final RelocatableDisk disk;

    private final LogStart logStart;
    private final Compactor compactor;

    private final LogDamage damage;
    private final LogFlags flags;
    private final LogAppender appender;
    private final EmptyBatchTails emptyTails = new EmptyBatchTails();
    private LogState state;
    private volatile RecordedOffsets recorded;

    private volatile @Nullable UUID topicId;
    private volatile LogSettings settings = LogSettings.UNCONFIGURED;
    private volatile long highWatermark;
    private volatile @Nullable String whyUnusable;

    /** The checkpoint's entry for this log. */
    public interface RecordedOffsets {
        /** Returns once the checkpoint on disk claims nothing beyond this offset. */
        void lowerTo(long offset) throws IOException;
    }

    public PartitionLog(
            LogResources resources,
            RelocatableDisk disk,
            PartitionDirectory directory,
            LogContents contents,
            RecordedOffsets recorded) {
        this.disk = disk;
        this.resources = resources;
        this.directory = directory;
        this.segments = contents.segments();
        this.state = contents.state();
        this.recorded = recorded;
        this.reader = new LogReader(segments);
        this.flusher = new LogFlusher(directory, segments, contents.flushedOffset());
        this.logStart = new LogStart(this, resources, directory, segments, contents.startOffset());
        this.compactor = new Compactor(this, resources, directory, segments, contents.compactions());
        this.damage = new LogDamage(this, resources, directory, segments);
        this.flags = contents.flags();
        this.appender = new LogAppender(this, resources, directory, segments, reader, flusher);
        state.producers().charge();
        // Only what is committed is ever deleted or compacted.
        setHighWatermark(Math.max(startOffset(), compactor.cleanedOffset()));
    }

    public LogStart logStart() {
        return logStart;
    }

    public Compactor compactor() {
        return compactor;
    }

    public LogDamage damage() {
        return damage;
    }

    public LogFlags flags() {
        return flags;
    }

    /** Says whether the following appends are acknowledged with this replica alone in the ISR. */
    public void setSoleCopy(boolean isSole) {
        appender.setSoleCopy(isSole);
    }

    @Override
    public UUID topicId() {
        return requireNonNull(topicId, "A log is identified before it is handed out");
    }

    public boolean belongsTo(UUID id) {
        return id.equals(topicId);
    }

    @Override
    public long startOffset() {
        return logStart.startOffset();
    }

    @Override
    public long endOffset() {
        return segments.endOffset();
    }

    /** The flush point: all below it survives a power loss. Any thread may ask. */
    public long flushedOffset() {
        return flusher.flushedOffset();
    }

    @Override
    public long highWatermark() {
        return highWatermark;
    }

    /** Replication decides the high watermark. The log keeps it across restarts, and caps it at the log end offset. */
    public void setHighWatermark(long offset) {
        highWatermark = Math.min(offset, endOffset());
        state.producers().onHighWatermark(highWatermark);
    }

    /** The high watermark, or the start of the oldest transaction that has no marker below it. */
    public long lastStableOffset() {
        return Math.max(startOffset(), Math.min(highWatermark, state.producers().firstUnstableOffset()));
    }

    public LogSettings settings() {
        return settings;
    }

    public void configure(LogSettings newSettings) {
        settings = newSettings;
    }

    @Override
    public long sizeInBytes() {
        return segments.all().stream().mapToLong(Segment::size).sum();
    }

    @Override
    public long appendedBytes() {
        return reader.appendedBytes();
    }

    @Override
    public int bytesFrom(long offset, int maxBytes) {
        return holds(offset) ? reader.bytesFrom(offset, maxBytes) : 0;
    }

    /** The last batch's leader epoch, or -1. */
    public int lastEpoch() {
        return state.epochs().lastEpoch();
    }

    /** The largest leader epoch in the log that does not exceed this one, and its end offset (KIP-279). */
    public EpochEnd endOfEpoch(int epoch) {
        return state.epochs().endOf(epoch, endOffset());
    }

    @Override
    public int epochAt(long offset) {
        return holds(offset) ? state.epochs().epochAt(offset) : -1;
    }

    /** Like {@link #epochAt}, for an offset whose segment has been deleted. */
    public int epochOfDeleted(long offset) {
        return state.epochs().epochAt(offset);
    }

    /** For use on another thread. */
    public LeaderEpochCache copyOfEpochs() {
        return state.epochs().copy();
    }

    /** Committed offsets that this log holds, to be read on another thread. */
    public LogSpan span(long fromOffset, long toOffset) {
        return new LogSpan(segments, copyOfEpochs(), fromOffset, toOffset);
    }

    public SequenceVerdict checkSequence(RecordBatch batch) {
        return state.check(batch, nowMs(), settings.producerExpirationMs());
    }

    @Override
    public boolean hasOpenTransaction(long producerId, short epoch) {
        return state.producers().hasOpenTransaction(producerId, epoch);
    }

    @Override
    public @Nullable ActiveProducer activeProducer(long producerId) {
        return state.producers().describe(producerId);
    }

    @Override
    public List<ActiveProducer> activeProducers() {
        return state.producers().describe(nowMs(), settings.producerExpirationMs());
    }

    /** Oldest first. */
    public List<ActiveProducer> openTransactions() {
        return state.producers().openTransactions();
    }

    /** Stamps a validated batch and appends it. After a failure the log is as before, and may be tried again. */
    public void appendAsLeader(RecordBatch batch, int leaderEpoch) throws IOException {
        appendAsLeader(List.of(batch), leaderEpoch);
    }

    /**
     * Appends the first batch, and in the same write as many more as are in sequence. Returns how many were appended.
     */
    public int appendAsLeader(List<RecordBatch> batches, int leaderEpoch) throws IOException {
        return appender.appendAsLeader(batches, leaderEpoch);
    }

    /**
     * Appends a leader's batches as they are. If the disk fails, those that went to an earlier segment stay.
     *
     * @throws CorruptLogException having written nothing, if any is damaged or does not continue the log
     */
    public void appendAsFollower(ByteBuffer batches) throws IOException {
        appender.appendAsFollower(batches);
    }

    @Override
    public Lease read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) throws IOException {
        checkUsable();
        return holds(offset) && offset < limitOffset
                ? reader.read(offset, limitOffset, maxBytes, atLeastOneBatch, state.epochs())
                : Lease.EMPTY;
    }

    @Override
    public Lease readRecords(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch, int maxCopyBytes)
            throws IOException {
        if (holds(offset) && !segments.holding(offset).file().mayBeLeasedToConsumer()) {
            return Lease.EMPTY;
        }
        return EmptyBatchFilter.read(
                from -> read(from, limitOffset, maxBytes, atLeastOneBatch),
                emptyTails,
                offset,
                limitOffset,
                maxCopyBytes);
    }

    @Override
    public @Nullable IoTask warmUp(long offset, int maxBytes) {
        if (!holds(offset)) {
            return null;
        }
        IoTask pages = reader.warmUp(offset, maxBytes, nowMs());
        if (offset >= compactor.cleanedOffset() || reader.isKnownBoundary(offset)) {
            return pages;
        }
        Segment segment = segments.holding(offset);
        return () -> {
            if (pages != null) {
                pages.run();
            }
            emptyTails.examine(segment, offset);
        };
    }

    @Override
    public List<AbortedTransaction> abortedIn(Lease lease) throws IOException {
        if (lease.isEmpty()) {
            return List.of();
        }
        long offset = RecordBatch.at(lease.bytes(), 0).baseOffset();
        return new AbortedTransactionSearch(segments.viewFrom(offset), offset, lease.nextOffset()).run();
    }

    @Override
    public @Nullable IoTask warmUpCommitted(long offset, int maxBytes) {
        IoTask pages = warmUp(offset, maxBytes);
        if (!holds(offset)
                || !new AbortedTransactionSearch(segments.viewFrom(offset), offset, lastStableOffset()).needsDisk()) {
            return pages;
        }
        var indexes = new AbortedTransactionSearch(segments.from(offset), offset, lastStableOffset());
        return () -> {
            indexes.run();
            if (pages != null) {
                pages.run();
            }
        };
    }

    @Override
    public TimeSearch searchTime(long timestamp, long limitOffset) {
        return search(new TimeQuery(timestamp, startOffset(), limitOffset, true));
    }

    public TimeSearch search(TimeQuery query) {
        return new TimeSearch(segments, query);
    }

    @Override
    public TimeSearch searchNext(long offset) {
        return search(new TimeQuery(0, Math.max(offset, startOffset()), highWatermark(), false));
    }

    /** Whether a rolled segment awaits its flush. */
    public boolean hasUnflushedSegments() {
        return !segments.rolledUnflushed().isEmpty();
    }

    /** A task that flushes the rolled segments, and on request all else that has been appended by now. */
    public IoTask prepareFlush(boolean includeActive) {
        return flusher.prepare(includeActive);
    }

    /**
     * Durably removes the batch that holds an offset and all after it, and flushes the rest. Truncating below the log
     * start offset leaves an empty log at offset 0. Blocks.
     */
    public void truncateTo(long offset) throws IOException {
        checkUsable();
        if (Math.max(offset, 0) >= endOffset()) {
            return;
        }
        LOG.debug("Truncating {} from log end offset {} to {}", directory.path(), endOffset(), offset);
        var truncation =
                Truncation.at(resources, directory, segments, state.epochs(), Math.max(offset, segments.baseOffset()));
        if (startOffset() > 0 && Math.min(offset, truncation.endOffset()) < startOffset()) {
            clear();
        } else {
            cut(truncation);
        }
    }

    /**
     * Truncates to the base of the segment that holds an offset, and renames the removed files to {@code .damaged}.
     * Blocks.
     *
     * @return a task that deletes all those files but the first, for when the follower has caught up again
     */
    public IoTask setAsideFrom(long offset) throws IOException {
        checkUsable();
        if (!holds(offset)) {
            return () -> {};
        }
        var truncation = Truncation.ofDamage(resources, directory, segments, offset);
        cut(truncation);
        if (endOffset() < startOffset()) {
            clear();
        }
        return truncation::deleteLaterSegments;
    }

    /** False once it is closed, or a change to its files has failed half-way. */
    public boolean isUsable() {
        return whyUnusable == null;
    }

    /** Durably deletes all segments, and continues from the origin of the leader's log. Blocks. */
    public void restartAt(LogOrigin origin) throws IOException {
        checkUsable();
        clear();
        origin.save(directory);
        whyUnusable = HALF_DONE;
        directory.writeStart(origin.offset());
        directory.writeTopicIdName(topicId());
        segments.add(Segment.create(resources, directory, origin.offset()));
        adoptState(LogState.rebuild(resources, directory, segments, origin.offset()));
        logStart.resetTo(origin.offset());
        setHighWatermark(origin.offset());
        whyUnusable = null;
    }

    public @Nullable UUID knownTopicId() {
        return topicId;
    }

    public void identify(UUID id) {
        topicId = id;
    }

    public boolean hasSegments() {
        return !segments.isEmpty();
    }

    /**
     * Flushes, and saves the index and a snapshot, so that the next start need not scan the log. Rewrites nothing that
     * is unchanged.
     */
    public void close() throws IOException {
        try {
            checkUsable();
            flusher.prepare(true).run();
            if (hasSegments()) {
                segments.active().saveIndex();
            }
            if (state.isAheadOfSnapshot() && state.isComplete()) {
                state.snapshot().save(directory);
            }
        } finally {
            abandon("it is closed");
        }
    }

    /** Closes the files without flushing. Leases stay valid. */
    public void abandon(String reason) {
        whyUnusable = reason;
        compactor.cancel();
        flusher.stop();
        state.producers().release();
        segments.all().forEach(Segment::retire);
    }

    /** Starts a new segment, unless the active one is empty. */
    public void roll() throws IOException {
        appender.roll();
    }

    /** Begins a copy in an empty directory on another disk, and ends any earlier one. Any thread may call it. */
    public LogCopy copyTo(PartitionDirectory future, LogDirSpace space) {
        return new LogCopy(this, disk, directory, segments, future, space);
    }

    /** The log continues in the files of its {@link LogCopy}. */
    void onRelocated(Path newPath, RecordedOffsets newCheckpoint) {
        directory.relocate(newPath);
        recorded = newCheckpoint;
        flusher.noteNewFile();
    }

    LogState state() {
        return state;
    }

    ProducerStateTable producers() {
        return state.producers();
    }

    LeaderEpochCache epochs() {
        return state.epochs();
    }

    boolean isStateComplete() {
        return state.isComplete();
    }

    void adoptState(LogState newState) {
        state.producers().release();
        state = newState;
        state.producers().charge();
        setHighWatermark(highWatermark);
    }

    void onOriginMoved(long originOffset) {
        state.forgetMissedBelow(originOffset);
    }

    Path path() {
        return directory.path();
    }

    /**
     * Readers see the new segment at once. The returned task makes the change durable; if it fails, the log is
     * unusable.
     */
    IoTask replaceSegments(Segment merged, IoTask commit) {
        segments.replaceWith(merged);
        emptyTails.clear();
        reader.noteRewrite();
        return () -> {
            checkUsable();
            try {
                commit.run();
            } catch (IOException e) {
                whyUnusable = HALF_DONE;
                throw e;
            }
        };
    }

    private void cut(Truncation truncation) throws IOException {
        long newEnd = truncation.endOffset();
        LogState newState = LogState.rebuild(resources, directory, segments, newEnd);
        claimNothingBeyond(newEnd);
        truncation.copyIfLeased();

        emptyTails.clear();
        whyUnusable = HALF_DONE;
        truncation.apply();
        adoptState(newState);
        reader.noteRewrite();
        whyUnusable = null;
        flusher.prepare(true).run();
        if (newEnd > 0 && newEnd == startOffset() && state.isComplete()) {
            // After the next roll every segment can be deleted, and this snapshot is then the only record of the
            // producers.
            state.snapshot().saveDurably(directory);
        }
    }

    /**
     * Lowers the flush point and the checkpoint before a truncation. Otherwise, after a crash, the shorter log would
     * seem to have lost flushed data.
     */
    private void claimNothingBeyond(long offset) throws IOException {
        flags.setSoleCopy(false);
        flusher.rewindTo(offset);
        highWatermark = Math.min(highWatermark, offset);
        recorded.lowerTo(offset);
        compactor.rewindTo(offset);
    }

    private void clear() throws IOException {
        long start = startOffset();
        logStart.resetTo(0);
        try {
            claimNothingBeyond(0);
        } catch (IOException e) {
            logStart.resetTo(start);
            throw e;
        }
        whyUnusable = HALF_DONE;
        segments.dropFirst(segments.all().size());
        emptyTails.clear();
        adoptState(new LogState(resources.producerMemory(), 0));
        reader.noteRewrite();
        // Side files first, so that none can be taken for part of the next log.
        directory.removeSideFiles(0, -1);
        directory.sync();
        directory.removeBelow(Long.MAX_VALUE);
        directory.sync();
        directory.writeStart(0);
        whyUnusable = null;
    }

    void checkUsable() throws IOException {
        if (whyUnusable != null) {
            throw new IOException("Cannot use the log in " + directory.path() + ": " + whyUnusable);
        }
    }

    boolean holds(long offset) {
        return offset >= segments.baseOffset() && offset < endOffset();
    }

    long nowMs() {
        return resources.clock().millis();
    }
}
