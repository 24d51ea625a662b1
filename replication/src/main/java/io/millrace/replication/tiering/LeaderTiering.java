package io.millrace.replication.tiering;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader's part in tiered storage (KIP-405) and in backups. It uploads what is due, and is the only one to change the
 * partition's {@link RemoteLog}. While that is tiered, it holds the log start offset, and the replicas' own start offsets
 * are only their local ones. Otherwise it is a copy that follows the local log.
 */
public final class LeaderTiering {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderTiering.class);

    /** A restored cluster starts without transactional ids. */
    private static final String NOT_BACKED_UP = "__transaction_state";

    private record PendingCut(long offset, CompletableFuture<Outcome<PartitionCut>> result) {}

    private final TieringContext context;
    private final PartitionLog log;
    private final PartitionId id;
    private final LongSupplier announcedStartOffset;
    private final RemoteLogProposer proposer;
    private final SegmentUploader uploader;
    private final UploadPlanner planner;
    private final UploadGoal goal = new UploadGoal();
    private RemoteLog remote = RemoteLog.EMPTY;
    private boolean backsUp;
    private long wantedStartOffset;
    private @Nullable PendingCut cut;

    /** Of {@code remote}; -1 until it is asked for. */
    private long remoteCleanedOffset = -1;

    /** @param announcedStartOffset the start offset that followers have been told to adopt */
    public LeaderTiering(TieringContext context, LongSupplier announcedStartOffset) {
        this.context = context;
        this.log = context.log();
        this.id = context.partitionId();
        this.announcedStartOffset = announcedStartOffset;
        this.proposer = new RemoteLogProposer(context);
        this.uploader = new SegmentUploader(context, this::review);
        this.planner = new UploadPlanner(log);
        onImage();
    }

    /**
     * Whether a log that is to lead contradicts a tiered one, after an unclean election or the loss of its disk. The store
     * wins, since it holds only committed records.
     */
    public static boolean isBehindStore(RemoteLog remote, PartitionLog log) {
        return remote.isTiered() && !reaches(log, remote.stableEndOffset(), lastEpochOf(remote));
    }

    public static int lastEpochOf(RemoteLog remote) {
        RemoteSegment last = remote.holding(remote.stableEndOffset() - 1);
        return last == null || last.isProvisional() ? RemoteGap.NO_EPOCH : last.lastEpoch();
    }

    public RemoteLog remote() {
        return remote;
    }

    /** Whether the log start offset is in the metadata, or about to be. It then rises only through {@link #raiseStartTo}. */
    public boolean ownsStartOffset() {
        RemoteLogChanged pending = proposer.pending();
        return remote.isTiered() || settings().isTiered() || (pending != null && pending.isTiered());
    }

    /** The log start offset that clients see. */
    public long startOffset() {
        return remote.isTiered() ? remote.startOffset() : log.startOffset();
    }

    /** The replicas may delete their copies of the offsets below this one. */
    public long deletableOffset() {
        return remote.isTiered() ? remote.stableEndOffset() : 0;
    }

    /** Tombstones and markers must stay from this offset on, for the sake of the backup. */
    public long cleanedOffset() {
        if (!context.policy().compacts() || (!backsUp && remote.segments().isEmpty())) {
            return Long.MAX_VALUE;
        }
        if (remoteCleanedOffset < 0) {
            remoteCleanedOffset = UploadPlanner.cleanedOffsetOf(remote);
        }
        return remoteCleanedOffset;
    }

    /** A pass beyond a waiting cut would remove records in favour of later ones, which the cut does not have. */
    public long compactionLimit() {
        return cut == null || cut.result().isDone() ? Long.MAX_VALUE : cut.offset();
    }

    /** Returns whether the remote log has changed. */
    public boolean onImage() {
        RemoteLog before = remote;
        remote = context.image().remote().log(id);
        backsUp = context.image().remote().backups().isEnabled()
                && !context.name().topic().equals(NOT_BACKED_UP);
        proposer.onImage(remote);
        if (remote.version() == before.version()) {
            return false;
        }
        remoteCleanedOffset = -1;
        return true;
    }

    public void raiseStartTo(long offset) {
        wantedStartOffset = Math.max(wantedStartOffset, offset);
    }

    /** Completes once the store has the log up to its present high watermark. Cancelling it gives the cut up. */
    public CompletableFuture<Outcome<PartitionCut>> cut() {
        failCut(ErrorCode.INVALID_REQUEST, "A later cut has begun.");
        var begun = new PendingCut(log.highWatermark(), new CompletableFuture<>());
        cut = begun;
        // Later, so that the transaction commits that wait for the cut do not wait for uploads to be prepared.
        uploader.reviewSoon();
        return begun.result();
    }

    /** Applies the limits on the whole log, and finds what is due in the store by the limits on its local part. */
    public void applyRetention() {
        if (remote.isTiered()) {
            raiseStartTo(TieredRetention.retainedFrom(
                    remote, log, log.startOffset(), context.policy(), context.wallClockMs()));
        }
        if (settings().uploads()) {
            // This can be the end of an idle active segment, which is rolled when it is deleted.
            want(log.logStart().retainedFrom(settings().localRetention()));
            CleanupPolicy copyLag = settings().copyLag();
            if (copyLag != null) {
                want(log.logStart().retainedFrom(copyLag, rolledOffset()));
            }
        }
        review();
    }

    /** The local start offset that {@code local.retention.ms} and {@code local.retention.bytes} ask for. */
    public long retainedLocallyFrom() {
        return settings().uploads()
                ? log.logStart()
                        .retainedFrom(settings().localRetention(), Math.min(deletableOffset(), log.highWatermark()))
                : 0;
    }

    public UploadLag lag() {
        long from = remote.stableEndOffset();
        if (goal.offset() <= from && uploader.problem().isEmpty()) {
            return UploadLag.NONE;
        }
        return new UploadLag(
                1, log.logStart().bytesBetween(from, goal.offset()), goal.ageMs(context.nowMs()), uploader.problem());
    }

    /** Takes the next step. It is called for every commit, so it must be quick when there is none. */
    public void review() {
        if (cut == null && !backsUp && !ownsStartOffset() && remote.segments().isEmpty()) {
            goal.onUploaded(Long.MAX_VALUE);
            uploader.forgetFailures();
            return;
        }
        if (backsUp || (settings().uploads() && settings().copyLag() == null)) {
            want(rolledOffset());
        }
        goal.onUploaded(backsUp || settings().uploads() ? remote.stableEndOffset() : Long.MAX_VALUE);
        if (proposer.pending() != null) {
            return;
        }
        RemoteLogChanged change = nextChange();
        if (change != null) {
            proposer.propose(change);
            return;
        }
        reviewCut();
        if (uploader.isIdle() && remote.isTiered() == settings().isTiered()) {
            uploadNext();
        }
    }

    public void close() {
        proposer.close();
        uploader.close();
        failCut(ErrorCode.NOT_LEADER_OR_FOLLOWER, context.name() + " has changed leader.");
    }

    /** Whether the log has a batch of this epoch that ends at this offset, as far as it can still tell. */
    private static boolean reaches(PartitionLog log, long endOffset, int epoch) {
        return log.endOffset() >= endOffset
                && (endOffset <= log.startOffset()
                        || epoch == RemoteGap.NO_EPOCH
                        || log.epochAt(endOffset - 1) == epoch);
    }

    private TieringSettings settings() {
        return context.tieringSettings();
    }

    private long rolledOffset() {
        return log.logStart().segmentBaseAt(log.highWatermark());
    }

    private void want(long offset) {
        if (offset > Math.max(remote.stableEndOffset(), log.startOffset())) {
            goal.raiseTo(offset, context.nowMs());
        }
    }

    private @Nullable RemoteLogChanged nextChange() {
        RemoteSegment uploaded = uploader.takeUploaded();
        if (uploaded != null) {
            RemoteLogChanged adding = remote.adding(id, uploaded);
            if (remote.accepts(adding)) {
                uploader.onAccepted();
                return adding;
            }
            uploader.backOff("offsets " + uploaded.baseOffset() + " to " + (uploaded.endOffset() - 1)
                    + " no longer fit the " + remote);
        }
        // What no consumer reads gives way to a log that has another history.
        RemoteSegment last = remote.holding(remote.endOffset() - 1);
        if (last != null
                && (last.isProvisional() || !remote.isTiered())
                && !reaches(log, last.endOffset(), last.lastEpoch())) {
            return remote.truncatedTo(
                    id, remote.isTiered() ? last.baseOffset() : Math.min(last.baseOffset(), log.endOffset()));
        }
        return remote.isTiered() ? nextChangeWhileTiered() : nextChangeOfCopy();
    }

    private @Nullable RemoteLogChanged nextChangeWhileTiered() {
        if (wantedStartOffset > remote.startOffset()) {
            LOG.debug("The log start offset of {} rises to {}", context.name(), wantedStartOffset);
            return remote.startingAt(id, wantedStartOffset, true);
        }
        // Records that have been deleted must not come back when the local start offset takes over.
        boolean mayEnd = !settings().isTiered() && log.startOffset() >= remote.startOffset();
        return mayEnd ? remote.startingAt(id, log.startOffset(), false) : null;
    }

    private @Nullable RemoteLogChanged nextChangeOfCopy() {
        boolean isEmpty = remote.segments().isEmpty();
        // A copy that starts above the log lacks records that an unclean election has brought back.
        if (!isEmpty && (!backsUp || remote.startOffset() > announcedStartOffset.getAsLong())) {
            return remote.truncatedTo(id, 0);
        }
        if (settings().isTiered()) {
            return remote.startingAt(id, announcedStartOffset.getAsLong(), true);
        }
        boolean followsStart =
                isEmpty ? remote.startOffset() != log.startOffset() : remote.startOffset() < log.startOffset();
        return backsUp && followsStart ? remote.startingAt(id, log.startOffset(), false) : null;
    }

    private void reviewCut() {
        if (cut == null) {
            return;
        }
        long offset = cut.offset();
        if (cut.result().isDone() || !backsUp || uploader.keepsFailing()) {
            failCut(ErrorCode.KAFKA_STORAGE_ERROR, context.name() + " cannot be uploaded. " + uploader.problem());
        } else if (remote.endOffset() >= offset) {
            long start = Math.min(offset, remote.startOffset());
            List<RemoteSegment> segments = remote.segments().stream()
                    .takeWhile(segment -> start < offset && segment.baseOffset() < offset)
                    .toList();
            CompletableFuture<Outcome<PartitionCut>> result = cut.result();
            cut = null;
            result.complete(Outcome.ok(new PartitionCut(start, offset, segments)));
        }
    }

    private void failCut(ErrorCode error, String message) {
        PendingCut failed = cut;
        cut = null;
        if (failed != null) {
            failed.result().complete(Outcome.refused(error, message));
        }
    }

    private void uploadNext() {
        if (remote.stableEndOffset() < log.startOffset()) {
            if (remote.isTiered()) {
                uploader.closeGap(remote);
            }
            return;
        }
        UploadPlanner.OffsetRange range = planner.next(remote, goal.offset(), cut == null ? 0 : cut.offset());
        if (range == null && backsUp && !remote.isTiered()) {
            range = planner.nextOutdated(remote, cleanedOffset());
        }
        if (range == null) {
            uploader.forgetFailures();
        } else {
            uploader.upload(remote, range.from(), range.to());
        }
    }
}
