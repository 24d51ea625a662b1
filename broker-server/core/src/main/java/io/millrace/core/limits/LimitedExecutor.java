package io.millrace.core.limits;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/** Runs tasks in order on a few of another executor's threads. Each task queues there anew, behind that one's own. */
final class LimitedExecutor implements Executor {
    private final Executor threads;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int idle;

    LimitedExecutor(Executor threads, int limit) {
        this.threads = threads;
        this.idle = limit;
    }

    @Override
    public synchronized void execute(Runnable task) {
        waiting.add(task);
        if (idle > 0) {
            idle--;
            startNext();
        }
    }

    private synchronized void startNext() {
        Runnable task = waiting.poll();
        if (task == null) {
            idle++;
            return;
        }
        threads.execute(() -> {
            try {
                task.run();
            } finally {
                startNext();
            }
        });
    }
}
