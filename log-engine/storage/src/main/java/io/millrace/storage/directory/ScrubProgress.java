package io.millrace.storage.directory;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How far the scrub has come. It takes the partitions in the order of their names.
 *
 * @param startMs when the pass under way, or else the last one, began; -1 if none has
 * @param lastEndMs when a pass last ended; -1 if none has
 * @param partition where the pass goes on, at {@code offset}; null between passes
 */
public record ScrubProgress(
        long startMs, long lastEndMs, @Nullable TopicPartition partition, long offset) {
    public static final ScrubProgress NONE = new ScrubProgress(-1, -1, null, 0);

    private static final Logger LOG = LoggerFactory.getLogger(ScrubProgress.class);
    private static final String FILE = "scrub.progress";

    public ScrubProgress at(TopicPartition next, long nextOffset) {
        return new ScrubProgress(startMs, lastEndMs, next, nextOffset);
    }

    static ScrubProgress later(ScrubProgress one, ScrubProgress other) {
        return other.startMs > one.startMs ? other : one;
    }

    static ScrubProgress read(Disk disk, Path directory) {
        try {
            ByteBuffer in = SideFile.SCRUB.read(disk, directory.resolve(FILE));
            if (in == null) {
                return NONE;
            }
            long startMs = in.getLong();
            long lastEndMs = in.getLong();
            long offset = in.getLong();
            var name = new byte[in.getShort()];
            in.get(name);
            return new ScrubProgress(startMs, lastEndMs, TopicPartition.ofDirectory(new String(name, UTF_8)), offset);
        } catch (IOException e) {
            LOG.warn("Ignoring the scrub's progress in {}: {}", directory, e.toString());
            return NONE;
        }
    }

    void write(Disk disk, Path directory) throws IOException {
        byte[] name = (partition == null ? "" : partition.toString()).getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(3 * Long.BYTES + Short.BYTES + name.length);
        out.putLong(startMs)
                .putLong(lastEndMs)
                .putLong(offset)
                .putShort((short) name.length)
                .put(name);
        Path draft = directory.resolve(FILE + ".tmp");
        SideFile.SCRUB.write(disk, draft, out.array());
        disk.move(draft, directory.resolve(FILE));
    }
}
