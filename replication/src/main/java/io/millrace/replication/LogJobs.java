package io.millrace.replication;

import io.millrace.storage.IoTask;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One log's blocking jobs. They run on the I/O pool, and their sequels on the shard. */
final class LogJobs {
    private final Shard shard;
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    private CompletableFuture<Void> lastAside = CompletableFuture.completedFuture(null);

    LogJobs(Shard shard) {
        this.shard = shard;
    }

    /** Runs a job after the earlier ones. */
    void inOrder(IoTask job, Consumer<Optional<IOException>> sequel) {
        last = last.thenRunAsync(
                () -> shard.runBlocking(job, sequel), shard.context().io());
    }

    /** Runs a long job beside the others, one such at a time. After a stop, nothing more happens. */
    void aside(IoTask job, Consumer<Optional<IOException>> sequel) {
        if (!shard.isStopped()) {
            lastAside = CompletableFuture.runAsync(
                    () -> shard.runBlocking(job, sequel), shard.context().io());
        }
    }

    CompletableFuture<Void> whenDone() {
        return CompletableFuture.allOf(last, lastAside);
    }
}
