package io.millrace.storage.directory;

import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's moves between log directories. Thread-safe; what changes a log's move is one of that log's ordered tasks. */
public final class LogMoves {
    private static final Logger LOG = LoggerFactory.getLogger(LogMoves.class);

    private final Map<Path, LogDirectory> directories = new HashMap<>();
    private final LogDirAssignments assignments;
    private final InstantSource clock;
    private final AtomicLong begun = new AtomicLong();
    private final Map<TopicPartition, LogMove> current = new ConcurrentHashMap<>();

    /** The targets of the moves that the last run left unfinished. */
    private final Map<TopicPartition, Path> interrupted;

    LogMoves(
            List<LogDirectory> directories,
            LogDirAssignments assignments,
            Map<TopicPartition, Path> interrupted,
            InstantSource clock) {
        directories.forEach(directory -> this.directories.put(directory.path(), directory));
        this.assignments = assignments;
        this.interrupted = new ConcurrentHashMap<>(interrupted);
        this.clock = clock;
    }

    public @Nullable LogMove of(TopicPartition partition) {
        return current.get(partition);
    }

    /** The moves in progress. */
    public Map<TopicPartition, LogMove> all() {
        return Map.copyOf(current);
    }

    /** If the partition's log is created later, it goes to this log directory. That is forgotten at a restart. */
    public void prefer(TopicPartition partition, Path directory) {
        LogDirectory wanted = directories.get(directory);
        if (wanted != null && TopicPartition.ofDirectory(partition.toString()) != null) {
            assignments.prefer(partition, wanted);
        }
    }

    /** Begins a move, unless the log is in that directory or on its way there, and cancels a move to any other. Blocks. */
    public void moveTo(TopicPartition partition, PartitionLog log, Path directory) throws IOException {
        LogMove earlier = current.get(partition);
        if (earlier != null && earlier.target().equals(directory)) {
            return;
        }
        if (earlier != null) {
            LOG.info("The move of {} to {} is cancelled", partition, earlier.target());
            earlier.cancel();
        }
        LogDirectory source = assignments.of(partition);
        LogDirectory target = directories.get(directory);
        if (source == null || target == null || target.health().hasFailed() || !log.isUsable()) {
            throw new IOException("The log of " + partition + ", or the log directory " + directory + ", is offline");
        }
        if (!source.equals(target)) {
            // The id must differ from that of any earlier move whose files a failed log directory still has.
            String id = clock.millis() + "-" + begun.incrementAndGet();
            var move = new LogMove(partition, log, target, assignments, id, ended -> current.remove(partition, ended));
            move.begin();
            current.put(partition, move);
            LOG.info("Moving {} from {} to {}", partition, source.path(), directory);
        }
    }

    /** Begins the log's interrupted move again, if it has one. */
    void resume(TopicPartition partition, PartitionLog log) {
        Path target = interrupted.remove(partition);
        if (target != null && !assignments.isCordoned(target)) {
            try {
                moveTo(partition, log, target);
            } catch (IOException e) {
                LOG.error("Cannot resume the move of {} to {}: {}", partition, target, e.toString());
            }
        }
    }

    /** The future replica goes first: without its log, the next start would set it aside. */
    void onDelete(TopicPartition partition) throws IOException {
        interrupted.remove(partition);
        LogMove move = current.get(partition);
        if (move != null) {
            move.cancel();
            move.cleanUp();
        }
    }
}
