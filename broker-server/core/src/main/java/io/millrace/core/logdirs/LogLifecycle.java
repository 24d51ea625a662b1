package io.millrace.core.logdirs;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.link.LogDirState;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.IoTask;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life cycle of a broker's logs: recovery at start-up, periodic checkpoints, and the flush at shutdown. */
public final class LogLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(LogLifecycle.class);

    private final NodeConfig config;
    private final Loop loop;
    private final Executor io;
    private final Consumer<Throwable> onFatal;
    private final LogStore store;
    private final long checkpointIntervalMs;
    private volatile CompletableFuture<Void> recovery = CompletableFuture.completedFuture(null);
    private boolean failing;
    private volatile boolean closing;

    public LogLifecycle(NodeConfig config, LogStore store, Loop loop, Executor io, Consumer<Throwable> onFatal) {
        this.config = config;
        this.store = store;
        this.loop = loop;
        this.io = io;
        this.onFatal = onFatal;
        this.checkpointIntervalMs = config.get(BrokerSettings.REPLICA_HIGH_WATERMARK_CHECKPOINT_INTERVAL_MS);
        // The next checkpoint would make a short delay many times longer.
        var deletion = new DeadlineTimer(loop, () -> onIoPool(() -> runUnlessClosing(store::deleteDue)));
        store.watchDelayedDeletions(delayMs -> {
            if (delayMs < checkpointIntervalMs) {
                loop.execute(() -> deletion.set(delayMs + 1));
            }
        });
    }

    /** The node stops when all log directories have failed, or the one that holds its metadata log has. */
    public void watchDirectories(Runnable onFailed) {
        var left = new AtomicInteger(config.logDirs().size());
        for (Path directory : config.logDirs()) {
            store.failureOf(directory).thenAccept(cause -> {
                if (left.decrementAndGet() == 0
                        || (config.isController() && directory.equals(config.metadataLogDir()))) {
                    onFatal.accept(cause);
                }
                onFailed.run();
            });
        }
    }

    public CompletableFuture<LogDirState> recover() {
        if (!store.found().isEmpty() && store.cleanShutdownEpoch() < 0) {
            LOG.info(
                    "Checking {} partition(s) after an unclean shutdown",
                    store.found().size());
        }
        recovery = CompletableFuture.allOf(store.found().stream()
                .map(partition -> onIoPool(() -> {
                    if (!closing) {
                        store.recover(partition);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new));
        return recovery.thenApply(done -> new LogDirState(
                store.cleanShutdownEpoch(),
                store.hasLostData() || store.hasTrimmedTail(),
                !store.found().isEmpty()));
    }

    /** The registration has told the controller of any data loss, so the record of it on disk can be cleared. */
    public void onRegistered() {
        checkpoint(store::forgetLostData);
    }

    /** Cuts recovery short, and flushes once the replicas have released their logs. */
    public CompletableFuture<Void> close(CompletableFuture<Void> replicasStopped, long brokerEpoch) {
        closing = true;
        return CompletableFuture.allOf(recovery.exceptionally(reported -> null), replicasStopped)
                .thenCompose(idle -> onIoPool(() -> {
                    synchronized (this) {
                        store.close(brokerEpoch);
                    }
                }));
    }

    private void checkpoint(IoTask task) {
        onIoPool(() -> runUnlessClosing(task))
                .thenRun(() -> loop.schedule(checkpointIntervalMs, () -> checkpoint(store::checkpoint)));
    }

    /** An older checkpoint only makes the next recovery longer, so a failure is no reason to stop. */
    private synchronized void runUnlessClosing(IoTask task) {
        try {
            if (!closing) {
                task.run();
            }
            failing = false;
        } catch (IOException e) {
            if (!failing) {
                LOG.warn("The recovery checkpoint cannot be written: {}", e.toString());
            }
            failing = true;
        }
    }

    private CompletableFuture<Void> onIoPool(IoTask task) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        task.run();
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                },
                io);
    }
}
