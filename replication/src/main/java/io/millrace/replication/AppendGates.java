package io.millrace.replication;

import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a slow log directory from using up a shard's time. Appends are system calls on the shard, so after a slow one,
 * the directory's next appends wait: for a probe by {@link SlowLogDirs}, and if that is slow too, for a pause in
 * proportion to the time lost. Partitions then take turns. Use it only on its shard.
 */
public final class AppendGates {
    private static final long SLOW_APPEND_MS = 10;
    /** Until a probe has found the directory slow, appends wait only once they have cost the shard this much. */
    private static final long MAX_UNPROVEN_MS = 100;
    /** The pause for each millisecond lost, which leaves a slow directory a tenth of the shard's time. */
    private static final int PAUSE_FACTOR = 9;
    /**
     * After this long an append goes ahead, even without the probe's result. If the disk has hung, that append leaves
     * the shard stuck, so that the broker is fenced and other replicas lead.
     */
    private static final long MAX_WAIT_MS = 10_000;

    /** A pause ends with the first fast probe, so that a disk which was only saturated does not stand idle. */
    private static final long PROBE_INTERVAL_MS = 100;

    private static final int HEAP_PARTS = 32;

    private final Loop loop;
    private final Function<TopicPartition, @Nullable Path> directoryOf;
    private final SlowLogDirs slowLogDirs;
    private final boolean hasSeveralDirectories;
    /** Empty while every directory is healthy. */
    private final Map<Path, Gate> gates = new HashMap<>();

    private long freeBytes;

    /** {@code heapBytes} is this shard's share of the heap. */
    AppendGates(
            Loop loop,
            Function<TopicPartition, @Nullable Path> directoryOf,
            SlowLogDirs slowLogDirs,
            boolean hasSeveralDirectories,
            long heapBytes) {
        this.hasSeveralDirectories = hasSeveralDirectories;
        this.loop = loop;
        this.directoryOf = directoryOf;
        this.slowLogDirs = slowLogDirs;
        this.freeBytes = heapBytes / HEAP_PARTS;
    }

    /** Whether an append to this partition has to {@link #awaitTurn}. */
    public boolean mustWait(TopicPartition name) {
        Gate gate = gateOf(name);
        return gate != null && (gate.isClosed || !gate.turns.isEmpty());
    }

    /** Runs the action in a later task of the shard. It should append once, and a partition should await one turn at a time. */
    public void awaitTurn(TopicPartition name, Runnable turn) {
        Gate gate = gateOf(name);
        if (gate == null) {
            loop.execute(turn);
        } else {
            gate.turns.add(turn);
            gate.turnsTask.request();
        }
    }

    /** Call it after each append, with the time that it took. */
    void onAppended(TopicPartition name, long tookMs) {
        Path directory = tookMs < SLOW_APPEND_MS ? null : directoryOf.apply(name);
        if (directory != null && hasSeveralDirectories) {
            gates.computeIfAbsent(directory, Gate::new).onSlowAppend(tookMs);
        } else if (directory != null) {
            // No other directory would gain from a pause, so the probe only reports.
            slowLogDirs.probe(directory);
        }
    }

    /** Takes memory for a follower's batches that wait, if there is enough. */
    boolean tryReserve(int bytes) {
        boolean fits = bytes <= freeBytes;
        freeBytes -= fits ? bytes : 0;
        return fits;
    }

    void release(int bytes) {
        freeBytes += bytes;
    }

    private @Nullable Gate gateOf(TopicPartition name) {
        return gates.isEmpty() ? null : gates.get(directoryOf.apply(name));
    }

    /** One directory's state on this shard, from a slow append until nothing waits any more. */
    private final class Gate {
        final Queue<Runnable> turns = new ArrayDeque<>();
        final CoalescedTask turnsTask = new CoalescedTask(loop, this::giveTurns);
        private final DeadlineTimer timer = new DeadlineTimer(loop, this::open);
        private final DeadlineTimer probeTimer = new DeadlineTimer(loop, this::probe);
        private final Path directory;
        boolean isClosed;
        private boolean isProbing;
        /** The time in slow appends since the gate last opened. */
        private long lostMs;

        private long closedAtMs;

        Gate(Path directory) {
            this.directory = directory;
        }

        void onSlowAppend(long tookMs) {
            lostMs += tookMs;
            if (lostMs >= MAX_UNPROVEN_MS || slowLogDirs.isSlow(directory)) {
                close();
            }
            probe();
        }

        private void probe() {
            if (!isProbing) {
                isProbing = true;
                slowLogDirs
                        .probe(directory)
                        .whenCompleteAsync((isSlow, bug) -> onProbed(Boolean.TRUE.equals(isSlow)), loop);
            }
        }

        private void onProbed(boolean isSlow) {
            isProbing = false;
            boolean mustPause = isSlow && lostMs > 0;
            if (mustPause) {
                close();
            }
            long leftMs = mustPause ? closedAtMs + Math.min(MAX_WAIT_MS, PAUSE_FACTOR * lostMs) - loop.nowMs() : 0;
            if (leftMs > 0) {
                timer.set(leftMs);
                probeTimer.set(PROBE_INTERVAL_MS);
            } else {
                open();
            }
        }

        /** Appends that bypass the gate lengthen the pause, but never move its limit. */
        private void close() {
            if (!isClosed) {
                isClosed = true;
                closedAtMs = loop.nowMs();
                timer.set(MAX_WAIT_MS);
            }
        }

        private void open() {
            timer.cancel();
            probeTimer.cancel();
            isClosed = false;
            lostMs = 0;
            giveTurns();
        }

        private void giveTurns() {
            for (int left = turns.size(); left > 0 && !isClosed; left--) {
                turns.remove().run();
            }
            if (!isClosed && !isProbing && turns.isEmpty()) {

                gates.remove(directory, this);
            }
        }
    }
}
