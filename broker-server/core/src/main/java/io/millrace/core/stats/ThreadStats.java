package io.millrace.core.stats;

import io.millrace.storage.io.IoTask;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** How busy the shards and the I/O pool are. Reading it wakes no thread, so it works while a shard is stuck. */
public final class ThreadStats {
    /** A shard's thread, the length of its task queue, and the number of tasks that other threads have given it. */
    public record ShardThread(long threadId, IntSupplier queuedTasks, LongSupplier handOffs) {}

    /** {@code busyNs} is the thread's CPU time, which the kernel counts at no cost to the shard. */
    public record ShardSample(int shard, long busyNs, int queuedTasks, long handOffs, LockWaits lockWaits) {}

    /**
     * A shard's waits for monitors and for the locks of {@code java.util.concurrent}. An idle shard waits in the kernel
     * for its sockets, which the JVM does not count.
     */
    public record LockWaits(long count, long timeMs) {
        private static LockWaits of(@Nullable ThreadInfo thread) {
            return thread == null
                    ? new LockWaits(0, 0)
                    : new LockWaits(
                            thread.getBlockedCount() + thread.getWaitedCount(),
                            Math.max(0, thread.getBlockedTime()) + Math.max(0, thread.getWaitedTime()));
        }
    }

    private final List<ShardThread> shards;
    private final IntSupplier queuedIoTasks;
    private final LatencyHistogram fsyncs = new LatencyHistogram();

    public ThreadStats(List<ShardThread> shards, IntSupplier queuedIoTasks) {
        this.shards = shards;
        this.queuedIoTasks = queuedIoTasks;
    }

    /** The first call starts the timing of lock waits, which reads the clock only in a thread that has to wait. */
    public List<ShardSample> shards() {
        ThreadMXBean jvm = ManagementFactory.getThreadMXBean();
        if (jvm.isThreadContentionMonitoringSupported()) {
            jvm.setThreadContentionMonitoringEnabled(true);
        }
        var samples = new ArrayList<ShardSample>();
        for (ShardThread shard : shards) {
            samples.add(new ShardSample(
                    samples.size(),
                    Math.max(0, jvm.getThreadCpuTime(shard.threadId())),
                    shard.queuedTasks().getAsInt(),
                    shard.handOffs().getAsLong(),
                    // Without a stack trace, this needs no safepoint.
                    LockWaits.of(jvm.getThreadInfo(shard.threadId()))));
        }
        return samples;
    }

    public int queuedIoTasks() {
        return queuedIoTasks.getAsInt();
    }

    public LatencyHistogram fsyncs() {
        return fsyncs;
    }

    public void timeFsync(IoTask fsync) throws IOException {
        long startNs = System.nanoTime();
        try {
            fsync.run();
        } finally {
            fsyncs.add(System.nanoTime() - startNs);
        }
    }
}
