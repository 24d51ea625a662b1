package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.ScrubStep;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.ScrubProgress;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads all of a broker's logs once in each {@code log.scrub.interval.ms}, so that damage is repaired while another
 * copy is intact. It saves its progress, so that a pass outlasts restarts. It runs on one shard, and prepares each step
 * on the replica's shard.
 */
final class Scrubber {
    private static final Logger LOG = LoggerFactory.getLogger(Scrubber.class);
    private static final int STEP_BYTES = 1 << 20;

    /** What a step counts as at least, since opening a small file costs more than reading it. */
    private static final int MIN_STEP_BYTES = 16 << 10;

    private static final long MIN_BYTES_PER_SECOND = 4 << 20;
    private static final long SAVE_INTERVAL_MS = 1000;
    private static final long MIN_PAUSE_MS = 100;

    private final Shard ownShard;

    private final ReplicaManager replicas;
    private final DeadlineTimer timer;
    private final AtomicBoolean hasStarted = new AtomicBoolean();
    private final Deque<TopicPartition> ahead = new ArrayDeque<>();
    private ScrubProgress progress = ScrubProgress.NONE;
    private volatile CompletableFuture<Void> saving = CompletableFuture.completedFuture(null);
    private long savedMs;
    private long bytesPerSecond;

    /** The current log's end offset when its scrub began, so that a fast producer cannot keep the scrub there. */
    private long limitOffset = Long.MAX_VALUE;

    Scrubber(Shard ownShard, ReplicaManager replicas) {
        this.ownShard = ownShard;

        this.replicas = replicas;
        this.timer = new DeadlineTimer(ownShard.loop(), this::beginIfDue);
    }

    /** Any thread may call it. */
    void start() {
        if (hasStarted.compareAndSet(false, true)) {
            var saved = new AtomicReference<ScrubProgress>();
            ownShard.offload(() -> saved.set(ownShard.store().readScrubProgress()), failure -> {
                progress = requireNonNull(saved.get());
                ownShard.integrity().setScrubTimes(progress.startMs(), progress.lastEndMs());
                beginIfDue();
            });
        }
    }

    /** Completes when the progress is saved. Call it after the shards have stopped. */
    CompletableFuture<Void> whenIdle() {
        return saving;
    }

    private void beginIfDue() {
        if (ownShard.isStopped()) {
            return;
        }
        long nowMs = ownShard.wallClockMs();
        long elapsedMs = nowMs - progress.startMs();
        long intervalMs = ownShard.cleanerLimits().scrubIntervalMs();
        TopicPartition resumed = progress.partition();
        if (resumed == null && progress.startMs() >= 0 && Math.abs(elapsedMs) < intervalMs) {
            timer.checkWithin(intervalMs - Math.max(0, elapsedMs));
            return;
        }
        if (resumed == null) {
            progress = new ScrubProgress(nowMs, progress.lastEndMs(), null, 0);
            ownShard.integrity().setScrubTimes(nowMs, progress.lastEndMs());
        }
        ownShard.store().partitions().stream()
                .filter(name -> resumed == null || name.compareTo(resumed) >= 0)
                .sorted()
                .forEach(ahead::add);
        replicas.usage()
                .thenAccept(usage -> ownShard.loop().execute(() -> {
                    bytesPerSecond = rateFor(usage, intervalMs);
                    step();
                }));
    }

    private long rateFor(List<ReplicaUsage> usage, long intervalMs) {
        double bytes = usage.stream()
                .mapToDouble(replica -> (double) replica.sizeBytes() + MIN_STEP_BYTES)
                .sum();
        long needed = (long) (bytes * 1000 / (intervalMs / 2.0));
        return Math.min(ownShard.cleanerLimits().scrubMaxBytesPerSecond(), Math.max(MIN_BYTES_PER_SECOND, needed));
    }

    private void step() {
        if (ownShard.isStopped()) {
            return;
        }
        TopicPartition name = ahead.peek();
        if (name == null) {
            progress = new ScrubProgress(progress.startMs(), ownShard.wallClockMs(), null, 0);
            ownShard.integrity().setScrubTimes(progress.startMs(), progress.lastEndMs());
            save();
            timer.checkWithin(MIN_PAUSE_MS);
            return;
        }
        if (!name.equals(progress.partition())) {
            progress = progress.at(name, 0);
        }
        if (ownShard.nowMs() - savedMs >= SAVE_INTERVAL_MS) {
            save();
        }
        long offset = progress.offset();
        int maxBytes = (int) Math.min(STEP_BYTES, bytesPerSecond);
        Shard shard = replicas.shardOf(name);
        shard.loop().execute(() -> {
            Replica replica = shard.replica(name);
            if (replica == null) {
                afterStep(name, Long.MAX_VALUE, 0, 0);
            } else {
                replica.whenLogIsIdle(() -> check(name, replica, offset, maxBytes));
            }
        });
    }

    /** Runs on the replica's shard. */
    private void check(TopicPartition name, Replica replica, long offset, int maxBytes) {
        PartitionLog log = replica.idleLog();
        ScrubStep step = log == null ? null : log.damage().scrub(offset, maxBytes);
        if (log == null || step == null) {
            afterStep(name, Long.MAX_VALUE, 0, 0);
            return;
        }
        long endOffset = log.endOffset();
        replica.runConcurrently(step, failure -> {
            failure.ifPresent(cause -> onFailure(name, replica, cause));
            afterStep(name, step.nextOffset(), endOffset, step.checkedBytes());
        });
    }

    /** An unreadable sector must not take its whole directory offline while nobody needs it. */
    private void onFailure(TopicPartition name, Replica replica, IOException cause) {
        if (CorruptLogException.damagedSegment(cause).isPresent()) {
            replica.onError(cause);
        } else {
            LOG.error("The scrub cannot read a segment of {}, and goes on with the next: {}", name, cause.toString());
        }
    }

    /** Runs on the replica's shard. */
    private void afterStep(TopicPartition name, long nextOffset, long endOffset, long bytes) {
        ownShard.loop().execute(() -> {
            ownShard.integrity().onScrubbed(bytes);
            limitOffset = Math.min(limitOffset, endOffset);
            if (nextOffset >= limitOffset) {
                ahead.remove();
                limitOffset = Long.MAX_VALUE;
            } else {
                progress = progress.at(name, nextOffset);
            }
            ownShard.loop().schedule(Math.max(bytes, MIN_STEP_BYTES) * 1000 / bytesPerSecond, this::step);
        });
    }

    private void save() {
        ScrubProgress reached = progress;
        savedMs = ownShard.nowMs();
        saving = saving.thenRunAsync(
                () -> {
                    try {
                        ownShard.store().saveScrubProgress(reached);
                    } catch (IOException e) {
                        LOG.debug("The scrub's progress cannot be saved", e);
                    }
                },
                ownShard.ioPool());
    }
}
