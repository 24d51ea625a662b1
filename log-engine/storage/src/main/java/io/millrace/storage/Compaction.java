package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a log. Its owner calls {@link #draft} and {@link #install} by turns until it {@link #isFinished}, and
 * {@link #close} however it ends. Segments are replaced oldest first, so a record is gone before the tombstone or the
 * marker that decided it, and the pass may stop anywhere.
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
            Sieve.Rules rules,
            long keyMapBytes) {}

    private final PartitionLog log;
    private final Resources resources;
    private final PartitionFolder folder;
    private final Plan plan;
    private @Nullable Sieve sieve;
    private @Nullable SegmentDraft draft;
    private @Nullable NavigableSet<Long> snapshotOffsets;
    private int nextSegment;
    private boolean isFinished;
    private volatile boolean isCancelled;

    Compaction(PartitionLog log, Resources resources, PartitionFolder folder, Plan plan) {
        this.log = log;
        this.resources = resources;
        this.folder = folder;
        this.plan = plan;
    }

    /**
     * Writes the next replacement segment, if there is one. It blocks for long, and runs beside the log's other tasks.
     *
     * @throws LogChangedException if the pass is void
     */
    public void draft() throws IOException {
        try {
            if (sieve == null) {
                sieve = learnKeys();
            }
            while (draft == null && hasMoreFor(sieve)) {
                draftNext(sieve);
            }
        } catch (IOException | InvalidBatchException e) {
            discardDraft();
            checkNotCancelled();
            throw new IOException("Cannot compact " + folder.path() + ": " + e.getMessage(), e);
        }
    }

    /**
     * Puts the draft into the log. The task makes that last, and must have run before the next draft.
     *
     * @param purgeOffset as in {@link CompactionGoals}, but now: it falls when a replica loses its disk
     * @return null if the pass is void
     */
    public @Nullable IoTask install(long purgeOffset) {
        if (isCancelled || purgeOffset < plan.rules().markerLimit()) {
            return null;
        }
        Sieve used = requireNonNull(sieve);
        SegmentDraft ready = draft;
        draft = null;
        isFinished = !hasMoreFor(used);
        IoTask commit = ready == null ? log::checkUsable : log.replaceSegments(ready.segment(), () -> commit(ready));
        return !isFinished
                ? commit
                : () -> {
                    commit.run();
                    log.compactor()
                            .record(
                                    used.learntOffset(),
                                    used.firstTombstoneOffset(),
                                    plan.policy().deleteRetentionMs());
                };
    }

    public boolean isFinished() {
        return isFinished;
    }

    /** Any thread may call it. */
    public void cancel() {
        isCancelled = true;
    }

    /** Frees the keys, and removes a draft that was not installed. Blocks. */
    public void close() throws IOException {
        sieve = null;
        log.compactor().forget(this);
        discardDraft();
    }

    /** The folder is listed once for the pass, since it may hold very many segments. */
    private void commit(SegmentDraft ready) throws IOException {
        if (snapshotOffsets == null) {
            snapshotOffsets = new TreeSet<>(folder.snapshotOffsets()).tailSet(originOffset(), false);
        }
        // A replay from one of these could miss the marker of a transaction that it has as open.
        NavigableSet<Long> outdated = snapshotOffsets.headSet(ready.segment().endOffset(), false);
        for (long offset : outdated) {
            folder.disk().delete(folder.snapshot(offset));
        }
        outdated.clear();
        ready.commit();
    }

    private Sieve learnKeys() throws IOException {
        var atOrigin = LogState.rebuild(resources, folder, new Segments(plan.segments()), originOffset());
        var learner = new Sieve(
                plan.rules(),
                plan.keyMapBytes(),
                plan.cleanedOffset(),
                atOrigin.producers().inTransaction());
        for (int at = 0; at < plan.cleanableCount(); at++) {
            if (plan.segments().get(at).endOffset() > plan.cleanedOffset() && !learnKeys(learner, at)) {
                break;
            }
        }
        return learner;
    }

    private boolean learnKeys(Sieve learner, int segmentIndex) throws IOException {
        try (DecidedBatches batches = batchesOf(segmentIndex)) {
            while (batches.hasNext()) {
                checkNotCancelled();
                if (!learner.learn(batches.next(), batches.isAborted())) {
                    return false;
                }
            }
        }
        return true;
    }

    private void draftNext(Sieve sifter) throws IOException {
        checkNotCancelled();
        var next = new SegmentDraft(resources, folder, log.settings(), source().baseOffset(), folder.compactionDraft());
        draft = next;
        do {
            try (DecidedBatches batches = batchesOf(nextSegment)) {
                while (batches.hasNext()) {
                    checkNotCancelled();
                    RecordBatch batch = batches.next();
                    next.add(batch, sifter.sift(batch, batches.isAborted()));
                }
            }
            next.endSource(source());
            nextSegment++;
        } while (hasMoreFor(sifter) && next.hasRoomFor(source(), plan.policy()));
        if (next.differsFromSources()) {
            next.seal();
        } else {
            discardDraft();
        }
    }

    private void discardDraft() throws IOException {
        SegmentDraft unwanted = draft;
        draft = null;
        if (unwanted != null) {
            unwanted.discard();
        }
    }

    private boolean hasMoreFor(Sieve sifter) {
        return nextSegment < plan.cleanableCount() && source().baseOffset() < sifter.learntOffset();
    }

    private Segment source() {
        return plan.segments().get(nextSegment);
    }

    private long originOffset() {
        return plan.segments().get(0).baseOffset();
    }

    private DecidedBatches batchesOf(int segmentIndex) throws IOException {
        return new DecidedBatches(
                plan.segments().subList(segmentIndex, plan.segments().size()));
    }

    private void checkNotCancelled() throws LogChangedException {
        if (isCancelled) {
            throw new LogChangedException(folder.path());
        }
    }
}
