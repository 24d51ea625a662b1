package io.millrace.storage.io;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** File operations that take several steps. */
public final class DiskFiles {
    private static final int COPY_BYTES = 256 << 10;

    private DiskFiles() {}

    /** The first of {@code stem.0.suffix}, {@code stem.1.suffix} and so on that is free. */
    public static Path unusedName(Disk disk, Path directory, String stem, String suffix) {
        for (int number = 0; ; number++) {
            Path candidate = directory.resolve(stem + "." + number + suffix);
            if (!disk.exists(candidate)) {
                return candidate;
            }
        }
    }

    /** Copies a range to a new file and syncs its contents. A failure leaves no copy behind. */
    public static void copy(Disk disk, DiskFile source, long from, long to, Path target) throws IOException {
        disk.write(target, new byte[0]);
        try (DiskFile copy = disk.open(target)) {
            ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(COPY_BYTES, to - from));
            for (long position = from; position < to; position += chunk.limit()) {
                source.read(position, chunk.clear().limit((int) Math.min(chunk.capacity(), to - position)));
                copy.append(chunk.flip());
            }
            copy.truncate(to - from);
            copy.sync();
        } catch (IOException e) {
            disk.delete(target);
            throw e;
        }
    }
}
