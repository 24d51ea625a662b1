package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The base offset of a log's first segment, with the leader epochs and producer state at that offset. A follower whose
 * log ends below the leader's origin restarts from it.
 *
 * @param snapshot the contents of the snapshot file at that offset; empty if the file is lost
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
