package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** What a log records about itself in the names of empty files. Any thread may read it. */
public final class LogFlags {
    private final PartitionDirectory directory;
    private volatile long usedOffset;
    private volatile long purgedOffset;
    private volatile boolean isSoleCopy;
    private volatile boolean isPinned;

    LogFlags(PartitionDirectory directory) {
        this.directory = directory;
    }

    static LogFlags read(PartitionDirectory directory) throws IOException {
        List<String> names = directory.disk().list(directory.path());
        var flags = new LogFlags(directory);
        flags.usedOffset = PartitionDirectory.offsetsAmong(names, PartitionDirectory.USED).stream()
                .reduce(0L, Math::max);
        flags.purgedOffset = PartitionDirectory.offsetsAmong(names, PartitionDirectory.PURGED).stream()
                .reduce(0L, Math::max);
        flags.isSoleCopy = names.contains(PartitionDirectory.SOLE_COPY);
        flags.isPinned = names.contains(PartitionDirectory.PINNED);
        return flags;
    }

    /** The log end offset before the log lost its tail, or 0. As a leader, the log assigns no offset below this. */
    public long usedOffset() {
        return usedOffset;
    }

    /** Blocks. */
    public void setUsedOffset(long offset) throws IOException {
        directory.writeOffset(PartitionDirectory.USED, offset);
        usedOffset = offset;
    }

    /** Below this offset, tombstones and markers may have been removed while a replica was offline. */
    public long purgedOffset() {
        return purgedOffset;
    }

    /** Blocks. */
    public void raisePurgedOffset(long offset) throws IOException {
        if (offset > purgedOffset) {
            directory.writeOffset(PartitionDirectory.PURGED, offset);
            purgedOffset = offset;
        }
    }

    /**
     * Whether writes were acknowledged with this replica alone in the ISR, so that recovery has to keep all that it
     * can.
     */
    boolean isSoleCopy() {
        return isSoleCopy;
    }

    /** Does not sync. */
    void setSoleCopy(boolean isSole) throws IOException {
        if (isSole == isSoleCopy) {
            return;
        }
        mark(PartitionDirectory.SOLE_COPY, isSole);
        isSoleCopy = isSole;
    }

    /** Whether an operator chose the log's log directory, so that the balancer leaves the log there. */
    public boolean isPinned() {
        return isPinned;
    }

    /** Blocks. */
    public void setPinned(boolean pins) throws IOException {
        if (pins != isPinned) {
            mark(PartitionDirectory.PINNED, pins);
            isPinned = pins;
            directory.sync();
        }
    }

    private void mark(String name, boolean isSet) throws IOException {
        Path file = directory.path().resolve(name);
        if (isSet) {
            directory.disk().write(file, new byte[0]);
        } else {
            directory.disk().delete(file);
        }
    }
}
