package io.millrace.storage;

import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link LogState} as of an offset, to be saved once the log is flushed that far. */
final class Snapshot {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshot.class);
    private static final int MAX_KEPT = 3;

    private final long offset;
    private final byte[] body;

    Snapshot(long offset, byte[] body) {
        this.offset = offset;
        this.body = body;
    }

    void save(PartitionFolder folder) {
        if (!SideFile.SNAPSHOT.tryWrite(folder.disk(), folder.snapshot(offset), body)) {
            return;
        }
        try {
            List<Long> offsets = folder.snapshotOffsets();
            for (long old : offsets.subList(0, Math.max(0, offsets.size() - MAX_KEPT))) {
                folder.disk().delete(folder.snapshot(old));
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove old snapshots from {}: {}", folder.path(), e.toString());
        }
    }
}
