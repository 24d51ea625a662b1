package io.millrace.replication.tiering;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.remote.RemoteIndex;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.SegmentContent;
import io.millrace.remote.store.ObjectStores.StoreWork;
import io.millrace.remote.store.StoreException;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.read.LogSpan;
import io.millrace.storage.segment.LogChangedException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a leader's uploads on the store's threads, one at a time, and backs off after a failure. */
final class SegmentUploader {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentUploader.class);
    private static final long MIN_BACKOFF_MS = 250;
    private static final long MAX_BACKOFF_MS = 10_000;
    private static final long REVIEW_DELAY_MS = 50;
    private static final int PERSISTENT_FAILURES = 3;

    private final TieringContext context;
    private final RemoteStorage storage;
    private final Runnable onIdle;
    private final DeadlineTimer backoff;
    private @Nullable RemoteSegment uploaded;
    private long backoffMs = MIN_BACKOFF_MS;
    private String problem = "";
    private int failures;
    private boolean isRunning;

    /** The store's threads read it, to skip an upload that has queued beyond its leader epoch. */
    private volatile boolean isClosed;

    /** {@code onIdle} runs when an upload has succeeded, or the next may be tried. */
    SegmentUploader(TieringContext context, Runnable onIdle) {
        this.context = context;
        this.storage = context.remoteStorage();
        this.onIdle = onIdle;
        this.backoff = context.newTimer(onIdle);
    }

    boolean isIdle() {
        return !isRunning && !backoff.isSet() && uploaded == null;
    }

    /** Why the last attempt failed, or empty. */
    String problem() {
        return problem;
    }

    /** The segment that is in the store and not yet in the metadata, once. */
    @Nullable
    RemoteSegment takeUploaded() {
        RemoteSegment taken = uploaded;
        uploaded = null;
        return taken;
    }

    /** The offsets must be committed, and in the log. */
    void upload(RemoteLog remote, long fromOffset, long toOffset) {
        Outcome<Done> room = context.image().checkRoomForRemoteSegment();
        if (!room.isOk()) {
            backOff(room.message());
            return;
        }
        PartitionLog log = context.log();
        LogSpan span = log.span(fromOffset, toOffset);
        long cleanedOffset = log.compactor().cleanedOffset();
        boolean isProvisional = toOffset > Math.max(log.lastStableOffset(), remote.stableEndOffset());
        StoreClaim claim = context.image().remote().claim();
        PartitionId id = context.partitionId();
        run(() -> {
            var content = new SegmentContent();
            span.visitHeaders(content);
            RemoteIndex index = content.toIndex(span.newestMs(), cleanedOffset, isProvisional);
            return storage.upload(claim, id, remote.sequence() + 1, content, index);
        });
    }

    /** For a tiered log whose local part starts beyond its remote part's end. */
    void closeGap(RemoteLog remote) {
        run(new RemoteGap(context, remote)::close);
    }

    void backOff(String reason) {
        if (problem.isEmpty()) {
            LOG.warn("{} keeps its records on disk until it can upload them: {}", context.name(), reason);
        }
        problem = reason;
        failures++;
        backoff.set(backoffMs);
        backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS);
    }

    void onAccepted() {
        if (!problem.isEmpty()) {
            LOG.info("{} uploads again", context.name());
        }
        forgetFailures();
    }

    void forgetFailures() {
        problem = "";
        failures = 0;
        backoffMs = MIN_BACKOFF_MS;
    }

    /** Whether enough attempts in a row have failed, and none is under way, for a cut to be given up. */
    boolean keepsFailing() {
        return failures >= PERSISTENT_FAILURES && !isRunning;
    }

    /** Has the next attempt made soon, and counts its failures afresh. */
    void reviewSoon() {
        failures = 0;
        backoffMs = MIN_BACKOFF_MS;
        backoff.set(REVIEW_DELAY_MS);
    }

    void close() {
        isClosed = true;
        backoff.close();
    }

    private void run(RemoteStorage.StoreTask<RemoteSegment> task) {
        isRunning = true;
        storage.run(
                StoreWork.UPLOAD,
                () -> {
                    if (isClosed) {
                        throw new IOException("The leader epoch is over");
                    }
                    return task.run();
                },
                context.loop(),
                this::onUploaded,
                this::onFailed);
    }

    private void onUploaded(RemoteSegment segment) {
        isRunning = false;
        if (!isClosed) {
            uploaded = segment;
            onIdle.run();
        }
    }

    private void onFailed(IOException cause) {
        isRunning = false;
        if (isClosed) {
            return;
        }
        if (cause instanceof LogChangedException) {
            backoff.set(MIN_BACKOFF_MS);
            return;
        }
        if (!(cause instanceof StoreException)) {
            context.onLogError(cause);
        }
        backOff(String.valueOf(cause.getMessage()));
    }
}
