package io.millrace.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Where a log's first segment begins, and what the batches that once came before it left behind.
 *
 * @param snapshot the contents of the snapshot file at that offset; empty if it is lost
 */
public record LogOrigin(long offset, ByteBuffer snapshot) {
    static LogOrigin read(PartitionFolder folder, long offset) throws IOException {
        Path file = folder.snapshot(offset);
        return new LogOrigin(
                offset,
                ByteBuffer.wrap(folder.disk().exists(file) ? folder.disk().read(file) : new byte[0]));
    }

    void save(PartitionFolder folder) throws IOException {
        if (snapshot.hasRemaining()) {
            var contents = new byte[snapshot.remaining()];
            snapshot.duplicate().get(contents);
            folder.disk().write(folder.snapshot(offset), contents);
            folder.disk().sync(folder.snapshot(offset));
            folder.sync();
        }
    }
}
