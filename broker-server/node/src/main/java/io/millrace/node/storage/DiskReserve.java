package io.millrace.node.storage;

import com.google.common.util.concurrent.Uninterruptibles;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that reserves space beside the metadata log, and is deleted when something else fills the disk. A voter that
 * cannot write stops, and without a quorum no topic could be deleted to free the disk.
 */
public final class DiskReserve implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);

    /** Less than what the partition logs leave free, so they cannot take the space once it is released. */
    private static final int RESERVE_BYTES = 4 << 20;

    private static final long RELEASE_BELOW_BYTES = 2 << 20;
    private static final long RESTORE_ABOVE_BYTES = 2L * RESERVE_BYTES;
    private static final long CHECK_INTERVAL_MS = 100;

    private final File directory;
    private final Path file;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("millrace-reserve", true));
    private boolean hasTriedToHold;

    /** On a full disk, the reserve has been released by the time that this returns. */
    public DiskReserve(Path directory) {
        this.directory = directory.toFile();
        this.file = directory.resolve("reserve");
        releaseIfNeeded();
        thread.scheduleWithFixedDelay(this::check, CHECK_INTERVAL_MS, CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        thread.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(thread);
    }

    private void check() {
        releaseIfNeeded();
        if (!hasTriedToHold && directory.getUsableSpace() > RESTORE_ABOVE_BYTES) {
            hasTriedToHold = true;
            hold();
        }
    }

    private void hold() {
        try {
            if (file.toFile().length() != RESERVE_BYTES) {
                // Zeros would take no space on a file system that compresses.
                byte[] noise = new byte[RESERVE_BYTES];
                ThreadLocalRandom.current().nextBytes(noise);
                Files.write(file, noise);
            }
        } catch (IOException e) {
            LOG.warn("No room is reserved for the metadata log: {}", e.toString());
        }
    }

    private void releaseIfNeeded() {
        if (directory.getUsableSpace() < RELEASE_BELOW_BYTES && file.toFile().delete()) {
            hasTriedToHold = false;
            LOG.error(
                    "The disk of {} is full, so the metadata log gets the room reserved for it. Free some space",
                    directory);
        }
    }
}
