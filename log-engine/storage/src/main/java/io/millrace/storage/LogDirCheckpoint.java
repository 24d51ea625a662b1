package io.millrace.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.storage.io.Disk;
import io.millrace.storage.io.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The file {@code partitions.checkpoint}: each partition's topic id, flush point (Kafka's recovery point), high
 * watermark and log start offset.
 */
public record LogDirCheckpoint(Map<TopicPartition, Entry> entries) {
    public static final String FILE = "partitions.checkpoint";

    private static final int FIXED_ENTRY_BYTES = Short.BYTES + Integer.BYTES + 4 * Long.BYTES;

    public record Entry(UUID topicId, long flushPoint, long highWatermark, long startOffset) {
        public boolean claimsBeyond(long offset) {
            return Math.max(startOffset, Math.max(flushPoint, highWatermark)) > offset;
        }

        Entry startingAt(long offset) {
            return new Entry(topicId, flushPoint, highWatermark, offset);
        }
    }

    /** Empty if the file is missing or damaged. */
    public static LogDirCheckpoint read(Disk disk, Path directory) throws IOException {
        var entries = new TreeMap<TopicPartition, Entry>();
        ByteBuffer in = SideFile.CHECKPOINT.read(disk, directory.resolve(FILE));
        if (in == null) {
            return new LogDirCheckpoint(entries);
        }
        for (int left = in.getInt(); left > 0; left--) {
            var topic = new byte[in.getShort()];
            in.get(topic);
            var partition = new TopicPartition(new String(topic, UTF_8), in.getInt());
            entries.put(partition, new Entry(new UUID(in.getLong(), in.getLong()), in.getLong(), in.getLong(), 0));
        }
        if (in.hasRemaining()) {
            entries.replaceAll((partition, entry) -> entry.startingAt(in.getLong()));
        }
        return new LogDirCheckpoint(entries);
    }

    /** Replaces the file atomically and durably. */
    public void write(Disk disk, Path directory) throws IOException {
        Path draft = directory.resolve(FILE + ".tmp");
        SideFile.CHECKPOINT.write(disk, draft, encode());
        disk.sync(draft);
        disk.move(draft, directory.resolve(FILE));
        disk.sync(directory);
    }

    public int checksum() {
        byte[] body = encode();
        return SideFile.checksum(body, body.length);
    }

    private byte[] encode() {
        int bytes = entries.keySet().stream()
                .mapToInt(partition -> FIXED_ENTRY_BYTES + partition.topic().getBytes(UTF_8).length)
                .sum();
        // Without log start offsets the body equals version 1, so the checksum in a version 1 clean shutdown file still
        // matches.
        boolean hasStarts = entries.values().stream().anyMatch(entry -> entry.startOffset() > 0);
        ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + bytes + (hasStarts ? entries.size() * Long.BYTES : 0))
                .putInt(entries.size());
        var sorted = new TreeMap<>(entries);
        sorted.forEach((partition, entry) -> {
            byte[] topic = partition.topic().getBytes(UTF_8);
            out.putShort((short) topic.length).put(topic).putInt(partition.partition());
            out.putLong(entry.topicId().getMostSignificantBits())
                    .putLong(entry.topicId().getLeastSignificantBits());
            out.putLong(entry.flushPoint()).putLong(entry.highWatermark());
        });
        if (hasStarts) {
            sorted.values().forEach(entry -> out.putLong(entry.startOffset()));
        }
        return out.array();
    }
}
