package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Where a log's first segment begins, and what the batches that once came before it left behind.
 *
 * @param snapshot the contents of the snapshot file at that offset; empty if it is lost
 */
public record LogOrigin(long offset, ByteBuffer snapshot) {
    static LogOrigin read(PartitionDirectory directory, long offset) throws IOException {
        Path file = directory.snapshot(offset);
        return new LogOrigin(
                offset,
                ByteBuffer.wrap(directory.disk().exists(file) ? directory.disk().read(file) : new byte[0]));
    }

    void save(PartitionDirectory directory) throws IOException {
        if (snapshot.hasRemaining()) {
            var contents = new byte[snapshot.remaining()];
            snapshot.duplicate().get(contents);
            directory.disk().write(directory.snapshot(offset), contents);
            directory.disk().sync(directory.snapshot(offset));
            directory.sync();
        }
    }
}
