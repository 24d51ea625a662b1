package io.millrace.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link LogState} as of an offset, to be saved once the log is flushed that far. */
final class Snapshot {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshot.class);
    /** The offset and the last batch's mark. */
    private static final int IDENTITY_BYTES = 2 * Long.BYTES;

    private final long offset;
    private final byte[] body;

    Snapshot(long offset, byte[] body) {
        this.offset = offset;
        this.body = body;
    }

    /** Saves it if the disk has room. */
    void saveDurably(PartitionFolder folder) throws IOException {
        save(folder);
        if (folder.disk().exists(folder.snapshot(offset))) {
            folder.disk().sync(folder.snapshot(offset));
        }
        folder.sync();
    }

    /** For a segment's base. Returns whether it was written. */
    boolean saveAtRoll(PartitionFolder folder) {
        try {
            return !isSaved(folder) && SideFile.SNAPSHOT.tryWrite(folder.disk(), folder.snapshot(offset), body);
        } catch (IOException e) {
            LOG.warn("Cannot read {}: {}", folder.snapshot(offset), e.toString());
            return false;
        }
    }

    /** Also removes those that earlier stops have left. */
    void save(PartitionFolder folder) {
        try {
            if (!saveAtRoll(folder)) {
                return;
            }
            // One at a segment's base stays: when that segment is the first, nothing else tells what came before.
            var bases = new HashSet<>(folder.segmentOffsets());
            for (long other : folder.snapshotOffsets()) {
                if (other < offset && !bases.contains(other)) {
                    folder.disk().delete(folder.snapshot(other));
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot tidy the snapshots in {}: {}", folder.path(), e.toString());
        }
    }

    /** Writing it again could tear the only record of what came before the first segment. */
    private boolean isSaved(PartitionFolder folder) throws IOException {
        ByteBuffer saved = SideFile.SNAPSHOT.read(folder.disk(), folder.snapshot(offset));
        return saved != null && saved.limit(IDENTITY_BYTES).equals(ByteBuffer.wrap(body, 0, IDENTITY_BYTES));
    }
}
