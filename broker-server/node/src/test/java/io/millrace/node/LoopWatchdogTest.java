package io.millrace.node;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.runtime.ManualLoop;
import io.millrace.runtime.net.LoopProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Real threads are watched. The watchdog's own clock is moved by the test. */
class LoopWatchdogTest {
    private static final long CHECK_INTERVAL_MS = 500;
    private static final int CHECKS_UNTIL_STUCK = 8;

    private final List<ExecutorService> shards =
            List.of(Executors.newSingleThreadExecutor(), Executors.newSingleThreadExecutor());
    private final List<Integer> reported = new ArrayList<>();
    private final CompletableFuture<Void> unblocked = new CompletableFuture<>();
    private final ManualLoop timer = new ManualLoop(0);

    @BeforeEach
    void start() {
        LoopWatchdog.start(shards, timer, reported::add);
        timer.advance(0);
        shards.forEach(LoopWatchdogTest::drain);
    }

    @AfterEach
    void stop() {
        unblocked.complete(null);
        shards.forEach(ExecutorService::shutdownNow);
    }

    @Test
    void idleShardsAreNeverReported() {
        check(3 * CHECKS_UNTIL_STUCK, shards);

        assertThat(reported).isEmpty();
    }

    @Test
    void aBlockedShardIsReportedOnceAndAgainWhenItRecovers() {
        List<ExecutorService> running = List.of(shards.get(1));
        shards.get(0).execute(unblocked::join);

        // The first of these posts the task that the blocked shard does not run.
        check(CHECKS_UNTIL_STUCK, running);
        assertThat(reported).isEmpty();
        check(1, running);
        assertThat(reported).containsExactly(1);
        check(CHECKS_UNTIL_STUCK, running);
        assertThat(reported).containsExactly(1);

        unblocked.complete(null);
        drain(shards.get(0));
        check(1, shards);
        assertThat(reported).containsExactly(1, 0);
    }

    @Test
    void aPauseOfTheWholeProcessCountsAsOneCheck() {
        shards.forEach(shard -> shard.execute(unblocked::join));
        check(1, List.of());

        timer.stall(60_000);
        timer.advance(0);

        assertThat(reported).isEmpty();
    }

    @Test
    void everyBlockedShardCounts() {
        shards.forEach(shard -> shard.execute(unblocked::join));

        check(CHECKS_UNTIL_STUCK + 1, List.of());

        assertThat(reported).containsExactly(2);
    }

    @Test
    void anOverloadedShardThatKeepsStartingRequestsIsNotStuck() throws InterruptedException {
        int requests = 3 * CHECKS_UNTIL_STUCK;
        var arrived = new Semaphore(0);
        var started = new Semaphore(0);
        shards.get(0).execute(() -> {
            for (int i = 0; i < requests; i++) {
                arrived.acquireUninterruptibly();
                LoopProgress.step();
                started.release();
            }
        });

        for (int i = 0; i < requests; i++) {
            check(1, List.of(shards.get(1)));
            arrived.release();
            started.acquire();
        }

        assertThat(reported).isEmpty();
    }

    private void check(int times, List<ExecutorService> running) {
        for (int i = 0; i < times; i++) {
            timer.advance(CHECK_INTERVAL_MS);
            running.forEach(LoopWatchdogTest::drain);
        }
    }

    private static void drain(ExecutorService shard) {
        assertThat(shard.submit(() -> {})).succeedsWithin(60, SECONDS);
    }
}
