package io.millrace.replication;

import io.millrace.storage.IoTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One log's blocking jobs. They run on the I/O pool, and their sequels on the shard. */
final class LogJobs {
    private final Shard shard;
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    private final List<CompletableFuture<Void>> asides = new ArrayList<>(0);

    LogJobs(Shard shard) {
        this.shard = shard;
    }

    /** Runs a job after the earlier ones. */
    void inOrder(IoTask job, Consumer<Optional<IOException>> sequel) {
        last = last.thenRunAsync(
                () -> shard.runBlocking(job, sequel), shard.context().io());
    }

    /** Runs a long job beside the others. After a stop, nothing more happens. */
    void aside(IoTask job, Consumer<Optional<IOException>> sequel) {
        if (!shard.isStopped()) {
            asides.removeIf(CompletableFuture::isDone);
            asides.add(CompletableFuture.runAsync(
                    () -> shard.runBlocking(job, sequel), shard.context().io()));
        }
    }

    CompletableFuture<Void> whenDone() {
        return CompletableFuture.allOf(
                Stream.concat(Stream.of(last), asides.stream()).toArray(CompletableFuture<?>[]::new));
    }
}
