package io.millrace.replication;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs one log's blocking tasks on the I/O pools of its log directory, and their callbacks on the shard. */
final class LogTaskRunner {
    private final Shard shard;
    private final TopicPartition name;
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    private final List<CompletableFuture<Void>> concurrentTasks = new ArrayList<>(0);

    LogTaskRunner(Shard shard, TopicPartition name) {
        this.shard = shard;
        this.name = name;
    }

    /** Runs a task after the log's earlier ones. */
    void inOrder(IoTask job, Consumer<Optional<IOException>> callback) {
        last = last.thenRunAsync(() -> shard.runBlocking(job, callback), shard.poolOf(name, IoKind.FLUSH));
    }

    /** Runs the action on the shard after the log's earlier tasks. Later ones wait until {@code released} completes. */
    void holdUntil(CompletableFuture<Void> released, Runnable action) {
        last = last.thenRun(() -> shard.loop().execute(action)).thenCompose(begun -> released);
    }

    /** Runs a long task beside the others. Does nothing once the shard has stopped. */
    void concurrently(IoTask job, Consumer<Optional<IOException>> callback) {
        if (!shard.isStopped()) {
            concurrentTasks.removeIf(CompletableFuture::isDone);
            concurrentTasks.add(CompletableFuture.runAsync(
                    () -> shard.runBlocking(job, callback), shard.poolOf(name, IoKind.BACKGROUND)));
        }
    }

    CompletableFuture<Void> whenDone() {
        return CompletableFuture.allOf(
                Stream.concat(Stream.of(last), concurrentTasks.stream()).toArray(CompletableFuture<?>[]::new));
    }
}
