package io.millrace.storage.io;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files of one log directory that wait out {@code file.delete.delay.ms}. They have been renamed, and belong to no
 * log. None waits while the disk is short of space, and recovery deletes those that a crash has left. Thread-safe.
 */
public final class DelayedDeletions {
    /** Ends the name of a segment's file that waits. */
    static final String SUFFIX = ".delayed";

    private static final Logger LOG = LoggerFactory.getLogger(DelayedDeletions.class);
    private static final int MAX_WAITING = 100_000;

    // A disk is short of space with less than a tenth free, within these bounds.
    private static final long MIN_FREE_BYTES = 128L << 20;
    private static final long AMPLE_FREE_BYTES = 10L << 30;

    private record Waiting(long sinceMs, long delayMs, IoTask deletion) {}

    private final Disk disk;
    private final Path logDir;
    private final InstantSource clock;
    private final Map<Path, Waiting> waiting = new ConcurrentHashMap<>();

    private volatile LongConsumer onDelayed = delayMs -> {};

    public DelayedDeletions(Disk disk, Path logDir, InstantSource clock) {
        this.disk = disk;
        this.logDir = logDir;
        this.clock = clock;
    }

    /** Whether a file should wait for so long, rather than be deleted at once. */
    public boolean shouldDelay(long delayMs) throws IOException {
        return delayMs > 0 && waiting.size() < MAX_WAITING && !isShortOfSpace();
    }

    /** Renames a segment's file to {@code target}, whose name ends with {@link #SUFFIX}. */
    public void delaySegment(Path segment, Path target, long delayMs) throws IOException {
        disk.move(segment, target);
        delay(target, delayMs, () -> disk.delete(target));
    }

    /** Runs {@code deletion} after the delay. Only one may wait under each {@code name}. */
    public void delay(Path name, long delayMs, IoTask deletion) {
        waiting.put(name, new Waiting(clock.millis(), delayMs, deletion));
        onDelayed.accept(delayMs);
    }

    /** Ends the delay of the deletion that waits under {@code name}, if there is one. */
    public void deleteNow(Path name) throws IOException {
        Waiting found = waiting.remove(name);
        if (found != null) {
            found.deletion().run();
        }
    }

    /** Tells one watcher the delay of each file that begins to wait. */
    public void watch(LongConsumer watcher) {
        onDelayed = watcher;
    }

    /** Deletes what has waited long enough. Call it periodically. */
    public void deleteDue() throws IOException {
        long nowMs = clock.millis();
        boolean isUrgent = !waiting.isEmpty() && isShortOfSpace();
        deleteIf(each -> isUrgent || nowMs - each.sinceMs() >= each.delayMs());
    }

    public void deleteAll() {
        deleteIf(each -> true);
    }

    /** Deletes the segments that an earlier run left waiting among the names of a partition's directory. */
    public void deleteLeftovers(Path directory, List<String> names) {
        names.stream()
                .filter(name -> name.matches("[0-9]{20}\\.log\\" + SUFFIX))
                .map(directory::resolve)
                .forEach(path -> delete(path, () -> disk.delete(path)));
    }

    private void deleteIf(Predicate<Waiting> isDue) {
        waiting.forEach((path, each) -> {
            if (isDue.test(each) && waiting.remove(path, each)) {
                delete(path, each.deletion());
            }
        });
    }

    /** A failure costs only space, and the next start tries again. */
    private static void delete(Path path, IoTask deletion) {
        try {
            deletion.run();
        } catch (IOException e) {
            LOG.warn("Cannot delete {}: {}", path, e.toString());
        }
    }

    private boolean isShortOfSpace() throws IOException {
        DiskSpace space = disk.space(logDir);
        return space.usableBytes() < Math.max(MIN_FREE_BYTES, Math.min(AMPLE_FREE_BYTES, space.totalBytes() / 10));
    }
}
