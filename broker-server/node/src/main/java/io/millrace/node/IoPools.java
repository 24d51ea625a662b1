package io.millrace.node;

import io.millrace.common.ConcurrentMaps;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.LogDirPools;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A broker's I/O pools: one for each kind of work in each log directory, and a general one. Each has its own queue and
 * limit. They draw on one stock of threads, which start on demand and end when idle. Thread-safe.
 */
final class IoPools implements LogDirPools {
    private static final long IDLE_THREAD_SECONDS = 60;

    private record Key(@Nullable Path directory, IoKind kind) {}

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_THREAD_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new DefaultThreadFactory("millrace-io"),
            new ThreadPoolExecutor.DiscardPolicy());
    private final Map<Key, Pool> byKey = new ConcurrentHashMap<>();
    private volatile int ioThreads;
    private volatile int cleanerThreads;
    private final Pool general = new Pool(() -> ioThreads);

    IoPools(int ioThreads, int cleanerThreads) {
        this.ioThreads = ioThreads;
        this.cleanerThreads = cleanerThreads;
    }

    /** For work that belongs to no one log directory. */
    Executor general() {
        return general;
    }

    @Override
    public Executor of(@Nullable Path directory, IoKind kind) {
        return ConcurrentMaps.getOrCompute(byKey, new Key(directory, kind), key -> new Pool(() -> limitOf(kind)));
    }

    void resize(int newIoThreads, int newCleanerThreads) {
        ioThreads = newIoThreads;
        cleanerThreads = newCleanerThreads;
        all().forEach(Pool::startWorkers);
    }

    int queuedTasks() {
        return all().mapToInt(Pool::queuedTasks).sum();
    }

    /** Interrupts nothing that runs, since an interrupt closes the file that a thread is using. */
    void shutdown() {
        threads.shutdown();
    }

    private int limitOf(IoKind kind) {
        return kind == IoKind.BACKGROUND ? Math.max(ioThreads, cleanerThreads) : ioThreads;
    }

    private Stream<Pool> all() {
        return Stream.concat(Stream.of(general), byKey.values().stream());
    }

    private final class Pool implements Executor {
        private final IntSupplier limit;
        /** Bounded by its users: a few tasks for each partition, and one for each request in progress. */
        private final Queue<Runnable> queue = new ArrayDeque<>();

        private int workers;

        Pool(IntSupplier limit) {
            this.limit = limit;
        }

        @Override
        public void execute(Runnable task) {
            if (!threads.isShutdown()) {
                synchronized (this) {
                    queue.add(task);
                }
                startWorkers();
            }
        }

        synchronized int queuedTasks() {
            return queue.size();
        }

        void startWorkers() {
            for (Runnable task = take(0); task != null; task = take(0)) {
                Runnable first = task;
                threads.execute(() -> work(first));
            }
        }

        private void work(Runnable first) {
            for (Runnable task = first; task != null; task = take(1)) {
                try {
                    task.run();
                } catch (RuntimeException | Error e) {
                    // Reported as if the thread had died of it, but the worker keeps its place in the pool.
                    Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
                }
            }
        }

        /** The next task, which counts as a worker, if the limit allows one after so many have finished. */
        private synchronized @Nullable Runnable take(int finished) {
            workers -= finished;
            if (queue.isEmpty() || workers >= limit.getAsInt()) {
                return null;
            }
            workers++;
            return queue.remove();
        }
    }
}
