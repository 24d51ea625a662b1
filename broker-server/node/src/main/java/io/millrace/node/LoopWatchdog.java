package io.millrace.node;

import io.millrace.runtime.Loop;
import io.millrace.runtime.net.LoopProgress;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds event loops that start no task or request for seconds, and logs their stack. It counts its own checks and not
 * the time, so that a pause of the whole process does not look like a stuck loop.
 */
final class LoopWatchdog {
    private static final Logger LOG = LoggerFactory.getLogger(LoopWatchdog.class);
    private static final long CHECK_INTERVAL_MS = 500;
    private static final int MAX_MISSED_CHECKS = 8;

    private final List<Watch> watches;
    private final Loop own;
    private final IntConsumer onChange;
    private int stuck;

    private LoopWatchdog(List<? extends Executor> loops, Loop own, IntConsumer onChange) {
        this.watches = loops.stream().map(Watch::new).toList();
        this.own = own;
        this.onChange = onChange;
    }

    /** Runs for as long as {@code own} does, and there reports the number of stuck loops whenever that changes. */
    static void start(List<? extends Executor> loops, Loop own, IntConsumer onChange) {
        own.execute(new LoopWatchdog(loops, own, onChange)::check);
    }

    private void check() {
        watches.forEach(Watch::check);
        int count = (int) watches.stream().filter(Watch::isStuck).count();
        if (count != stuck) {
            stuck = count;
            onChange.accept(count);
        }
        own.schedule(CHECK_INTERVAL_MS, this::check);
    }

    private static final class Watch {
        private final Executor loop;
        private volatile @Nullable LoopProgress progress;
        private volatile boolean answered = true;
        private long seenSteps;
        private int missedChecks;

        Watch(Executor loop) {
            this.loop = loop;
        }

        boolean isStuck() {
            return missedChecks >= MAX_MISSED_CHECKS;
        }

        void check() {
            LoopProgress known = progress;
            long steps = known == null ? 0 : known.steps();
            if (answered || steps != seenSteps) {
                if (isStuck() && known != null) {
                    LOG.warn("{} runs again, after {} ms", known.thread().getName(), missedChecks * CHECK_INTERVAL_MS);
                }
                missedChecks = 0;
                seenSteps = steps;
                if (answered) {
                    answered = false;
                    loop.execute(() -> {
                        progress = LoopProgress.ofThisThread();
                        answered = true;
                    });
                }
            } else if (++missedChecks == MAX_MISSED_CHECKS && known != null) {
                Thread thread = known.thread();
                var stack = new Throwable(thread.getName() + " is " + thread.getState());
                stack.setStackTrace(thread.getStackTrace());
                LOG.error("{} has been stuck for {} ms", thread.getName(), missedChecks * CHECK_INTERVAL_MS, stack);
            }
        }
    }
}
