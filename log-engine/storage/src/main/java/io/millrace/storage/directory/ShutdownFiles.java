package io.millrace.storage.directory;

import io.millrace.storage.LogDirCheckpoint;
import io.millrace.storage.LogRecovery;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files that tell the next start how far to trust a log directory: {@code clean-stop}, {@code lost-data} and
 * {@code trimmed}.
 */
final class ShutdownFiles implements LogRecovery.LossReport {
    private static final Logger LOG = LoggerFactory.getLogger(ShutdownFiles.class);

    private final Disk disk;
    private final Path directory;
    private final Path cleanShutdown;
    private final Path lostData;
    private final Path trimmed;
    private volatile boolean hasLostData;
    private volatile boolean hasTrimmed;

    ShutdownFiles(Disk disk, Path directory) {
        this.disk = disk;
        this.directory = directory;
        this.cleanShutdown = directory.resolve("clean-stop");
        this.lostData = directory.resolve("lost-data");
        this.trimmed = directory.resolve("trimmed");
        this.hasLostData = disk.exists(lostData);
        this.hasTrimmed = disk.exists(trimmed);
    }

    /**
     * Durably removes the clean shutdown file and returns its broker epoch, or -1. The file is valid only with the
     * checkpoint that it was written with, since another checkpoint could not show that a log has become shorter.
     */
    long takeCleanShutdown(LogDirCheckpoint checkpoint) throws IOException {
        ByteBuffer body = SideFile.CLEAN_STOP.read(disk, cleanShutdown);
        disk.delete(cleanShutdown);
        // Sync even without the file: the previous process may have deleted it and died before its own sync.
        disk.sync(directory);
        return body != null && body.getInt() == checkpoint.checksum() ? body.getLong() : -1;
    }

    void writeCleanShutdown(long brokerEpoch, LogDirCheckpoint checkpoint) throws IOException {
        ByteBuffer body = ByteBuffer.allocate(Integer.BYTES + Long.BYTES);
        SideFile.CLEAN_STOP.write(
                disk,
                cleanShutdown,
                body.putInt(checkpoint.checksum()).putLong(brokerEpoch).array());
        disk.sync(cleanShutdown);
        disk.sync(directory);
    }

    boolean hasLostData() {
        return hasLostData;
    }

    boolean hasTrimmed() {
        return hasTrimmed;
    }

    @Override
    public synchronized void dataLost(String what) throws IOException {
        LOG.error("Data was lost: {}", what);
        if (!hasLostData) {
            mark(lostData);
            hasLostData = true;
        }
    }

    @Override
    public synchronized void tailTrimmed() throws IOException {
        if (!hasTrimmed) {
            mark(trimmed);
            hasTrimmed = true;
        }
    }

    synchronized void forgetLoss() throws IOException {
        disk.delete(lostData);
        disk.delete(trimmed);
        disk.sync(directory);
        hasLostData = false;
        hasTrimmed = false;
    }

    /** The file is empty, so that a full disk has room for it. */
    private void mark(Path marker) throws IOException {
        disk.write(marker, new byte[0]);
        disk.sync(directory);
    }
}
