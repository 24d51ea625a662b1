package io.millrace.storage.io;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps appends from using the last free space of a file system. Checkpoints and the metadata log need that space, so
 * that a topic can still be deleted. Thread-safe.
 */
public final class FreeSpaceGuard {
    private static final long MIN_BYTES = 6 << 20;
    private static final long MAX_BYTES = 64 << 20;

    /** The free space is looked up again once a grant has been written. */
    private static final long MIN_GRANT_BYTES = 1 << 20;
    /** Others may fill the file system meanwhile, so a grant is a small part of both the kept and the spare space. */
    private static final int GRANT_PARTS = 8;

    private final Disk disk;
    private final Path directory;
    private final AtomicLong grantedBytes = new AtomicLong();

    public FreeSpaceGuard(Disk disk, Path directory) {
        this.disk = disk;
        this.directory = directory;
    }

    /** Throws unless so many bytes may be appended. */
    public void reserve(int bytes) throws IOException {
        if (grantedBytes.addAndGet(-bytes) >= 0) {
            return;
        }
        DiskSpace space = disk.space(directory);
        long keptBytes = Math.min(MAX_BYTES, Math.max(MIN_BYTES, space.totalBytes() / 100));
        long spareBytes = space.usableBytes() - keptBytes - bytes;
        long grantBytes = Math.max(MIN_GRANT_BYTES, Math.min(keptBytes, spareBytes) / GRANT_PARTS);
        grantedBytes.set(Math.min(grantBytes, spareBytes));
        if (spareBytes < 0) {
            throw new IOException(
                    "No space left on device: " + directory + " keeps its last " + (keptBytes >> 20) + " MiB free");
        }
    }
}
