package io.millrace.node.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.core.stats.ThreadStats;
import io.millrace.core.stats.ThreadStats.LockWaits;
import io.netty.channel.EventLoop;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EventLoopsTest {
    @AutoClose("stop")
    private final EventLoops shards = new EventLoops(2, "counted-shard");

    private final EventLoop first = shards.each().get(0);
    private final EventLoop second = shards.each().get(1);
    private final ThreadStats stats = new ThreadStats(shards.threads(), () -> 0);

    @Test
    void onlyTasksFromAnotherThreadAreHandOffs() throws Exception {
        long toFirst = stats.shards().get(0).handOffs();
        long toSecond = stats.shards().get(1).handOffs();

        first.submit(() -> {
                    first.execute(() -> {});
                    second.execute(() -> {});
                    second.schedule(() -> {}, 1, TimeUnit.HOURS);
                    // Netty itself posts the task that tells a listener.
                    second.newSucceededFuture(null).addListener(done -> {});
                })
                .get();

        assertThat(stats.shards().get(0).handOffs()).isEqualTo(toFirst + 1);
        assertThat(stats.shards().get(1).handOffs()).isEqualTo(toSecond + 3);
    }

    @Test
    void aWaitForAMonitorCounts() {
        var monitor = new Object();
        synchronized (monitor) {
            assertWaitCounts(() -> {
                synchronized (monitor) {
                    monitor.notifyAll();
                }
            });
        }
    }

    @Test
    void aWaitForAReentrantLockCounts() {
        var lock = new ReentrantLock();
        lock.lock();
        try {
            assertWaitCounts(lock::lock);
        } finally {
            lock.unlock();
        }
    }

    private void assertWaitCounts(Runnable takeLock) {
        LockWaits before = stats.shards().get(0).lockWaits();
        LockWaits idle = stats.shards().get(1).lockWaits();

        first.execute(takeLock);

        await().until(() -> stats.shards().get(0).lockWaits().timeMs() >= before.timeMs() + 200);
        assertThat(stats.shards().get(0).lockWaits().count()).isGreaterThan(before.count());
        assertThat(stats.shards().get(1).lockWaits().timeMs()).isLessThan(idle.timeMs() + 200);
    }
}
