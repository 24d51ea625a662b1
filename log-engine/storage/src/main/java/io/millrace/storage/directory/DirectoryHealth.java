package io.millrace.storage.directory;

import io.millrace.storage.io.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a log directory that has failed (KIP-112) from one that is merely full or short of file descriptors. A failure
 * lasts until the next start. Thread-safe.
 */
final class DirectoryHealth {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryHealth.class);

    /** Written by formatting. A mount point that has lost its disk is still a directory, but lacks this. */
    private static final String IDENTITY_FILE = "meta.properties";

    /** Java gives the system's errors only as text. */
    private static final List<String> DEVICE_ERRORS =
            List.of("Input/output error", "Read-only file system", "Structure needs cleaning", "No such device");

    private final Disk disk;
    private final Path directory;
    private final boolean hadIdentity;
    private final CompletableFuture<IOException> failure = new CompletableFuture<>();

    DirectoryHealth(Disk disk, Path directory) {
        this.disk = disk;
        this.directory = directory;
        this.hadIdentity = disk.exists(directory.resolve(IDENTITY_FILE));
    }

    boolean hasFailed() {
        return failure.isDone();
    }

    /** Completes with an error that names the directory and the cause. */
    CompletableFuture<IOException> failure() {
        return failure;
    }

    /**
     * Returns whether the directory has failed, judging by its state and by the error that it has just given, if any.
     * Blocks.
     */
    boolean check(@Nullable Throwable error) {
        if (hasFailed()) {
            return true;
        }
        if (error != null && isDeviceError(error)) {
            fail(String.valueOf(error.getMessage()));
        } else if (!disk.isDirectory(directory) || !disk.isWritable(directory)) {
            fail("it is gone, or cannot be written");
        } else if (hadIdentity && !disk.exists(directory.resolve(IDENTITY_FILE))) {
            fail("its " + IDENTITY_FILE + " is gone");
        }
        return hasFailed();
    }

    synchronized void fail(String reason) {
        if (!hasFailed()) {
            var cause = new IOException("The log directory " + directory + " has failed: " + reason);
            LOG.error("{}. Its replicas are offline until it is repaired and the node restarted", cause.getMessage());
            failure.complete(cause);
        }
    }

    private static boolean isDeviceError(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (DEVICE_ERRORS.stream().anyMatch(String.valueOf(cause.getMessage())::endsWith)) {
                return true;
            }
        }
        return false;
    }
}
