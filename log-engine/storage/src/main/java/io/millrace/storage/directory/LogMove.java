package io.millrace.storage.directory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.storage.LogCopy;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The move of one log to another log directory (KIP-113), where its copy is the <i>future replica</i>.
 *
 * <ol>
 *   <li>{@link #copy} fills {@code <name>.future}, until that durably has all that the log has flushed.
 *   <li>{@link #switchOver} renames the log's directory to {@code <name>.moved}. This is the commit point: recovery
 *       takes a future replica only if it finds the {@code .moved} directory of the same move.
 *   <li>{@link #commit} syncs that rename, and only then gives the future replica the partition's name. So no two
 *       directories ever have that name.
 * </ol>
 *
 * <p>The log is not flushed from the last synced copy until the end of the commit. So whichever directory recovery takes
 * after a power loss has every flushed record.
 */
public final class LogMove {
    static final String FUTURE = ".future";
    static final String MOVED = ".moved";

    private static final Logger LOG = LoggerFactory.getLogger(LogMove.class);

    private final TopicPartition partition;
    private final PartitionLog log;
    private final LogDirectory source;
    private final LogDirectory target;
    private final LogDirAssignments assignments;
    private final Disk disk;
    private final String stem;
    private final Path future;
    private final Path moved;
    private final LogCopy copy;
    private final Consumer<LogMove> onEnd;
    private @Nullable IoTask renameFuture;
    private volatile IoTask cleanUp = () -> {};
    private volatile boolean hasEnded;

    LogMove(
            TopicPartition partition,
            PartitionLog log,
            LogDirectory target,
            LogDirAssignments assignments,
            String id,
            Consumer<LogMove> onEnd) {
        this.partition = partition;
        this.log = log;
        this.source = requireNonNull(assignments.of(partition));
        this.target = target;
        this.assignments = assignments;
        this.onEnd = onEnd;
        this.disk = target.disk();
        this.stem = DeletedDirs.stem(log.topicId(), partition);
        this.future = target.path().resolve(stem + "." + id + FUTURE);
        this.moved = source.path().resolve(stem + "." + id + MOVED);
        this.copy = log.copyTo(new PartitionDirectory(disk, future), target.logDirSpace());
    }

    public TopicPartition partition() {
        return partition;
    }

    public Path source() {
        return source.path();
    }

    public Path target() {
        return target.path();
    }

    public LogCopy logCopy() {
        return copy;
    }

    /** Whether it was committed or cancelled. */
    public boolean hasEnded() {
        return hasEnded;
    }

    /** Durably creates the future replica's directory, from which the next start learns of the move. */
    void begin() throws IOException {
        try {
            if (disk.exists(target.partitionDirectoryOf(partition).path())) {
                target.removeOrSetAside(partition);
            }
            target.endDeleteDelay(stem);
            disk.createDirectory(future);
            Path name = future.resolve(PartitionDirectory.FUTURE_NAME);
            disk.write(name, partition.toString().getBytes(UTF_8));
            disk.sync(name);
            disk.sync(future);
            disk.sync(target.path());
        } catch (IOException e) {
            target.health().check(e);
            cancel();
            cleanUp();
            throw e;
        }
    }

    /** Runs a step of the copy, unless the move has ended. */
    public synchronized void copy(LogCopy.Step step) throws IOException {
        if (!hasEnded) {
            step.run();
        }
    }

    /**
     * Has the log continue in the future replica. It syncs nothing, and is for the log's owner: see
     * {@link LogCopy#switchOver}. After a failure the log is where it was.
     */
    public void switchOver() throws IOException {
        if (target.health().hasFailed()) {
            throw target.health().failure().join();
        }
        Path home = source.partitionDirectoryOf(partition).path();
        IoTask retireSource = () -> {
            try {
                disk.move(home, moved);
            } catch (IOException e) {
                throw new LogCopy.SourceException(e);
            }
        };
        renameFuture = copy.switchOver(
                retireSource, target.partitionDirectoryOf(partition).path(), target.checkpointOf(partition));
        target.admit(partition, log);
        assignments.put(partition, target);
    }

    /**
     * Makes the switch durable. A failure takes the log directory at fault offline, and leaves it to the next start which
     * copy counts, so the log must not be used any more. Blocks.
     */
    public void commit() throws IOException {
        try {
            orFail(source, () -> disk.sync(source.path()));
            orFail(target, () -> {
                requireNonNull(renameFuture).run();
                disk.sync(target.path());
            });
            tryIn(target, () -> {
                disk.delete(target.partitionDirectoryOf(partition).path().resolve(PartitionDirectory.FUTURE_NAME));
                target.checkpoint();
            });
            tryIn(source, () -> {
                Path deleted = source.deletedDirs().markDeleted(moved, stem);
                cleanUp = () -> tryIn(source, () -> source.deletedDirs().empty(deleted));
                disk.sync(source.path());
            });
        } finally {
            source.forget(partition);
            end();
        }
    }

    /** Gives the move up after an error in {@link #copy} or {@link #switchOver}. Blocks. */
    public void fail(IOException error) {
        (error instanceof LogCopy.SourceException ? source : target).health().check(error);
        cancel();
    }

    /** Gives the move up, unless it has ended. Not between {@link #switchOver} and {@link #commit}. Blocks. */
    public synchronized void cancel() {
        if (hasEnded) {
            return;
        }
        end();
        // If the source has failed, the future replica may be all that is left of the log.
        if (!source.health().hasFailed() && disk.exists(future)) {
            cleanUp = () -> tryIn(target, () -> target.deletedDirs().deleteNow(future));
            tryIn(target, () -> {
                disk.delete(future.resolve(PartitionDirectory.FUTURE_NAME));
                disk.sync(future);
            });
        }
    }

    /** Deletes the copy that the move's end has left over. Blocks for long, and runs beside the log's other tasks. */
    public synchronized void cleanUp() throws IOException {
        IoTask task = cleanUp;
        cleanUp = () -> {};
        task.run();
    }

    private void end() {
        hasEnded = true;
        copy.close();
        onEnd.accept(this);
    }

    private void orFail(LogDirectory directory, IoTask task) throws IOException {
        try {
            task.run();
        } catch (IOException e) {
            directory.health().fail("moving " + partition + " failed: " + e.getMessage());
            throw e;
        }
    }

    /** For work that the next start makes up for. */
    private void tryIn(LogDirectory directory, IoTask task) {
        try {
            task.run();
        } catch (IOException e) {
            if (!directory.health().check(e)) {
                LOG.warn("Cannot clean up in {} after the move of {}: {}", directory.path(), partition, e.toString());
            }
        }
    }
}
