package io.millrace.core.stats;

import io.millrace.storage.io.IoTask;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** How busy the shards and the I/O pool are. Reading it wakes no thread, so it works while a shard is stuck. */
public final class ThreadStats {
    /** A shard's thread, and the length of its task queue. */
    public record ShardThread(long threadId, IntSupplier queuedTasks) {}

    /** {@code busyNs} is the thread's CPU time, which the kernel counts at no cost to the shard. */
    public record ShardSample(int shard, long busyNs, int queuedTasks) {}

    private final List<ShardThread> shards;
    private final IntSupplier queuedIoTasks;
    private final LatencyHistogram fsyncs = new LatencyHistogram();

    public ThreadStats(List<ShardThread> shards, IntSupplier queuedIoTasks) {
        this.shards = shards;
        this.queuedIoTasks = queuedIoTasks;
    }

    public List<ShardSample> shards() {
        var samples = new ArrayList<ShardSample>();
        for (ShardThread shard : shards) {
            long busyNs = ManagementFactory.getThreadMXBean().getThreadCpuTime(shard.threadId());
            samples.add(new ShardSample(
                    samples.size(), Math.max(0, busyNs), shard.queuedTasks().getAsInt()));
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
