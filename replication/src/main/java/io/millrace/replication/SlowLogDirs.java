package io.millrace.replication;

import io.millrace.runtime.Loop;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.LogDirPools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a slow log directory from a busy or paused machine, by timing a write of its own on that directory's threads. A
 * pause delays one write, and a slow disk delays each. Thread-safe.
 */
final class SlowLogDirs {
    private static final Logger LOG = LoggerFactory.getLogger(SlowLogDirs.class);

    private static final String PROBE_FILE = "write.probe";
    /** Enough pages for the kernel to delay the writer, if it is throttling writes to the device. */
    private static final int PROBE_BYTES = 256 << 10;

    private static final long SLOW_PROBE_MS = 5;
    /** A directory becomes slow after so many slow writes in a row. One fast write ends that. */
    private static final int SLOW_WRITES = 3;

    private static final long RECHECK_MS = 1000;

    private final Disk disk;
    private final LogDirPools pools;
    private final Loop loop;
    private final Set<Path> slow = ConcurrentHashMap.newKeySet();
    private final Map<Path, CompletableFuture<Boolean>> probes = new HashMap<>();
    private final Set<Path> awaitingRecheck = ConcurrentHashMap.newKeySet();

    SlowLogDirs(Disk disk, LogDirPools pools, Loop loop) {
        this.disk = disk;
        this.pools = pools;
        this.loop = loop;
    }

    boolean isSlow(Path directory) {
        return slow.contains(directory);
    }

    /** Completes, on any thread, with whether the directory is slow. Callers share a probe that is under way. */
    synchronized CompletableFuture<Boolean> probe(Path directory) {
        CompletableFuture<Boolean> probe = probes.get(directory);
        if (probe == null || probe.isDone()) {
            probe = CompletableFuture.supplyAsync(() -> measure(directory), pools.of(directory, IoKind.PROBE));
            probes.put(directory, probe);
        }
        return probe;
    }

    private boolean measure(Path directory) {
        for (int left = isSlow(directory) ? 1 : SLOW_WRITES; left > 0; left--) {
            if (!isWriteSlow(directory.resolve(PROBE_FILE))) {
                if (slow.remove(directory)) {
                    LOG.info("The log directory {} takes writes at its usual speed again", directory);
                }
                return false;
            }
        }
        if (slow.add(directory)) {
            LOG.warn(
                    "The log directory {} is slow: a write of {} KiB takes {} ms or more",
                    directory,
                    PROBE_BYTES >> 10,
                    SLOW_PROBE_MS);
        }
        if (awaitingRecheck.add(directory)) {
            loop.schedule(RECHECK_MS, () -> {
                awaitingRecheck.remove(directory);
                probe(directory);
            });
        }
        return true;
    }

    private boolean isWriteSlow(Path file) {
        var contents = new byte[PROBE_BYTES];
        long startMs = loop.nowMs();
        try {
            try {
                disk.write(file, contents);
            } finally {
                disk.delete(file);
            }
        } catch (IOException e) {
            // Only the time counts here. Appends meet a full or failed disk themselves, and report it.
            LOG.debug("Cannot write {}", file, e);
        }
        return loop.nowMs() - startMs >= SLOW_PROBE_MS;
    }
}
