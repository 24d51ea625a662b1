package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link LogState} as of an offset, to be saved once the log is flushed that far. */
final class LogStateSnapshot {
    private static final Logger LOG = LoggerFactory.getLogger(LogStateSnapshot.class);
    /** The offset and the last batch's fingerprint. */
    private static final int IDENTITY_BYTES = 2 * Long.BYTES;

    private final long offset;
    private final byte[] body;

    LogStateSnapshot(long offset, byte[] body) {
        this.offset = offset;
        this.body = body;
    }

    LogOrigin toOrigin() {
        return new LogOrigin(offset, ByteBuffer.wrap(SideFile.SNAPSHOT.wrap(body)));
    }

    /** Saves and syncs the snapshot, if the disk has room. */
    void saveDurably(PartitionDirectory directory) throws IOException {
        save(directory);
        if (directory.disk().exists(directory.snapshot(offset))) {
            directory.disk().sync(directory.snapshot(offset));
        }
        directory.sync();
    }

    /** Saves the snapshot, unless it exists. Returns whether it was written. */
    boolean saveAtRoll(PartitionDirectory directory) {
        try {
            return !isSaved(directory)
                    && SideFile.SNAPSHOT.tryWrite(directory.disk(), directory.snapshot(offset), body);
        } catch (IOException e) {
            LOG.warn("Cannot read {}: {}", directory.snapshot(offset), e.toString());
            return false;
        }
    }

    /** Saves the snapshot, and deletes those from earlier shutdowns. */
    void save(PartitionDirectory directory) {
        try {
            if (!saveAtRoll(directory)) {
                return;
            }
            // A snapshot at a segment's base offset stays: once that segment is the first, it is the only record of
            // earlier producers.
            var bases = new HashSet<>(directory.segmentOffsets());
            for (long other : directory.snapshotOffsets()) {
                if (other < offset && !bases.contains(other)) {
                    directory.disk().delete(directory.snapshot(other));
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot delete old snapshots in {}: {}", directory.path(), e.toString());
        }
    }

    /** Rewriting an existing snapshot could tear the only record of what came before the first segment. */
    private boolean isSaved(PartitionDirectory directory) throws IOException {
        ByteBuffer saved = SideFile.SNAPSHOT.read(directory.disk(), directory.snapshot(offset));
        return saved != null && saved.limit(IDENTITY_BYTES).equals(ByteBuffer.wrap(body, 0, IDENTITY_BYTES));
    }
}
