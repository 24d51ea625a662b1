package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** What a log records about itself in the names of empty files. Any thread may read it. */
public final class LogFlags {
    private final PartitionFolder folder;
    private volatile long usedOffset;
    private volatile long purgedOffset;
    private volatile boolean isSoleCopy;

    LogFlags(PartitionFolder folder) {
        this.folder = folder;
    }

    static LogFlags read(PartitionFolder folder) throws IOException {
        List<String> names = folder.disk().list(folder.path());
        var flags = new LogFlags(folder);
        flags.usedOffset = PartitionFolder.offsetsAmong(names, PartitionFolder.USED).stream()
                .reduce(0L, Math::max);
        flags.purgedOffset = PartitionFolder.offsetsAmong(names, PartitionFolder.PURGED).stream()
                .reduce(0L, Math::max);
        flags.isSoleCopy = names.contains(PartitionFolder.SOLE_COPY);
        return flags;
    }

    /** How far the log reached before it lost its end, or 0. As a leader, it gives out no offset below this. */
    public long usedOffset() {
        return usedOffset;
    }

    /** Blocks. */
    public void setUsedOffset(long offset) throws IOException {
        folder.writeOffset(PartitionFolder.USED, offset);
        usedOffset = offset;
    }

    /** Below it, tombstones and markers may have been removed while a replica was away. */
    public long purgedOffset() {
        return purgedOffset;
    }

    /** Blocks. */
    public void raisePurgedOffset(long offset) throws IOException {
        if (offset > purgedOffset) {
            folder.writeOffset(PartitionFolder.PURGED, offset);
            purgedOffset = offset;
        }
    }

    /** Whether writes were acknowledged with this copy alone, so that recovery has to keep all that it can. */
    boolean isSoleCopy() {
        return isSoleCopy;
    }

    /** Does not sync. */
    void setSoleCopy(boolean isSole) throws IOException {
        if (isSole == isSoleCopy) {
            return;
        }
        Path file = folder.path().resolve(PartitionFolder.SOLE_COPY);
        if (isSole) {
            folder.disk().write(file, new byte[0]);
        } else {
            folder.disk().delete(file);
        }
        isSoleCopy = isSole;
    }
}
