package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentDraft;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One compaction pass over a log. The log's owner alternates {@link #draft} and {@link #install} until the pass
 * {@link #isFinished}, and always calls {@link #close}. Segments are replaced oldest first, so a record is removed
 * before the tombstone or marker that decided it, and the pass may stop anywhere.
 */
public final class Compaction {
    /**
     * What the pass works on.
     *
     * @param segments all of the log's, since markers may lie beyond those that are compacted
     * @param cleanableCount how many of them may be compacted
     */
    record Plan(
            List<Segment> segments,
            int cleanableCount,
            long cleanedOffset,
            CleanupPolicy policy,
            CompactionFilter.Rules rules,
            long offsetMapBytes) {}

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Plan plan;
    private @Nullable CompactionFilter filter;
    private @Nullable SegmentDraft draft;
    private @Nullable NavigableSet<Long> snapshotOffsets;
    /** The segment that is being mapped or copied, which may take several steps. */
    private @Nullable StableBatchReader reader;

    private int nextToMap;
    private int nextSegment;
    private boolean isDrafted;
    private long stepBytes;
    private boolean isFinished;
    private volatile boolean isCancelled;

    Compaction(PartitionLog log, LogResources resources, PartitionDirectory directory, Plan plan) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.plan = plan;
    }

    /**
     * Works on the next replacement segment until it {@link #isDrafted}, or until about {@code maxBytes} have been read
     * and written. Blocks for long, and runs beside the log's other tasks. No file is held between two steps.
     *
     * @throws LogChangedException if the pass was cancelled
     */
    public void draft(long maxBytes) throws IOException {
        stepBytes = 0;
        try {
            if (filter == null) {
                filter = newFilter();
            }
            while (nextToMap < plan.cleanableCount() && stepBytes < maxBytes) {
                mapKeys(filter, maxBytes);
            }
            while (!isDrafted && stepBytes < maxBytes) {
                if (hasMoreFor(filter)) {
                    copy(filter, maxBytes);
                } else {
                    isDrafted = true;
                }
            }
        } catch (IOException | InvalidBatchException e) {
            discardDraft();
            checkNotCancelled();
            throw new IOException("Cannot compact " + directory.path() + ": " + e.getMessage(), e);
        }
    }

    /** Whether {@link #install} comes next. */
    public boolean isDrafted() {
        return isDrafted;
    }

    /** What the last {@link #draft} read and wrote. */
    public long stepBytes() {
        return stepBytes;
    }

    /**
     * Puts the draft into the log. The returned task makes the change durable, and must have run before the next draft.
     *
     * @param purgeOffset the current {@link CompactionGoals#purgeOffset}, which falls when a replica loses its disk
     * @return null if the pass was cancelled, or the purge offset has fallen too far
     */
    public @Nullable IoTask install(long purgeOffset) {
        if (isCancelled || purgeOffset < plan.rules().markerLimit()) {
            return null;
        }
        CompactionFilter used = requireNonNull(filter);
        SegmentDraft ready = draft;
        draft = null;
        isDrafted = false;
        isFinished = !hasMoreFor(used);
        IoTask commit = ready == null ? log::checkUsable : log.replaceSegments(ready.segment(), () -> commit(ready));
        return !isFinished
                ? commit
                : () -> {
                    commit.run();
                    log.compactor()
                            .record(
                                    used.mappedOffset(),
                                    used.firstTombstoneOffset(),
                                    plan.policy().deleteRetentionMs());
                };
    }

    public boolean isFinished() {
        return isFinished;
    }

    public boolean isCancelled() {
        return isCancelled;
    }

    /** Any thread may call it. */
    public void cancel() {
        isCancelled = true;
    }

    /** Frees the offset map, and removes a draft that was not installed. Blocks. */
    public void close() throws IOException {
        filter = null;
        log.compactor().forget(this);
        discardDraft();
    }

    /** The directory is listed once for the pass, since it may hold very many segments. */
    private void commit(SegmentDraft ready) throws IOException {
        if (snapshotOffsets == null) {
            snapshotOffsets = new TreeSet<>(directory.snapshotOffsets()).tailSet(originOffset(), false);
        }
        // A replay from one of these snapshots could miss the removed marker of a transaction that the snapshot has as
        // open.
        NavigableSet<Long> outdated = snapshotOffsets.headSet(ready.segment().endOffset(), false);
        for (long offset : outdated) {
            directory.disk().delete(directory.snapshot(offset));
        }
        outdated.clear();
        ready.commit();
    }

    private CompactionFilter newFilter() throws IOException {
        var atOrigin = LogState.rebuild(resources, directory, new Segments(plan.segments()), originOffset());
        return new CompactionFilter(
                plan.rules(),
                plan.offsetMapBytes(),
                plan.cleanedOffset(),
                atOrigin.producers().inTransaction());
    }

    /** Adds one segment's keys to the offset map, as far as this step allows. */
    private void mapKeys(CompactionFilter keyFilter, long maxBytes) throws IOException {
        boolean hasRoom = true;
        if (plan.segments().get(nextToMap).endOffset() > plan.cleanedOffset()) {
            try (StableBatchReader batches = batchesOf(nextToMap)) {
                while (hasRoom && batches.hasNext()) {
                    if (stepBytes >= maxBytes) {
                        return;
                    }
                    hasRoom = keyFilter.mapKeys(read(batches), batches.isAborted());
                }
            }
        }
        reader = null;
        nextToMap = hasRoom ? nextToMap + 1 : plan.cleanableCount();
    }

    /** Copies what stays of one segment into the draft, as far as this step allows. */
    private void copy(CompactionFilter keyFilter, long maxBytes) throws IOException {
        checkNotCancelled();
        if (draft == null) {
            draft = new SegmentDraft(
                    resources, directory, log.settings(), source().baseOffset(), directory.compactionDraft());
        }
        SegmentDraft next = draft;
        try (StableBatchReader batches = batchesOf(nextSegment)) {
            while (batches.hasNext()) {
                if (stepBytes >= maxBytes) {
                    return;
                }
                RecordBatch batch = read(batches);
                RecordBatch rest = keyFilter.filter(batch, batches.isAborted());
                next.add(batch, rest);
                stepBytes += rest == null ? 0 : rest.sizeInBytes();
            }
        }
        reader = null;
        next.endSource(source());
        nextSegment++;
        if (hasMoreFor(keyFilter) && next.hasRoomFor(source(), plan.policy())) {
            return;
        }
        if (next.differsFromSources()) {
            next.seal();
            isDrafted = true;
        } else {
            discardDraft();
        }
    }

    private RecordBatch read(StableBatchReader batches) throws IOException {
        checkNotCancelled();
        RecordBatch batch = batches.next();
        stepBytes += batch.sizeInBytes();
        return batch;
    }

    private void discardDraft() throws IOException {
        SegmentDraft unwanted = draft;
        draft = null;
        if (unwanted != null) {
            unwanted.discard();
        }
    }

    private boolean hasMoreFor(CompactionFilter keyFilter) {
        return nextSegment < plan.cleanableCount() && source().baseOffset() < keyFilter.mappedOffset();
    }

    private Segment source() {
        return plan.segments().get(nextSegment);
    }

    private long originOffset() {
        return plan.segments().get(0).baseOffset();
    }

    private StableBatchReader batchesOf(int segmentIndex) throws IOException {
        if (reader == null) {
            reader = new StableBatchReader(
                    plan.segments().subList(segmentIndex, plan.segments().size()));
        }
        return reader;
    }

    private void checkNotCancelled() throws LogChangedException {
        if (isCancelled) {
            throw new LogChangedException(directory.path());
        }
    }
}
