package io.millrace.storage.io;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of one partition's files, and its topic id file. */
public final class PartitionDirectory {
    public static final String SEGMENT = ".log";
    public static final String INDEX = ".index";
    public static final String SNAPSHOT = ".snapshot";
    public static final String DAMAGED = ".damaged";
    public static final String TOPIC_ID = "topic.id";

    static final String START = ".start";
    public static final String USED = ".used";
    public static final String PURGED = ".purged";
    public static final String SOLE_COPY = "sole-copy";
    public static final String PINNED = "pinned";

    /** In a future replica: the name that its directory is to get. */
    public static final String FUTURE_NAME = "future.name";

    private static final String TOPIC = ".topic";
    private static final Pattern TOPIC_NAME = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\" + TOPIC);
    private static final String SUPERSEDES = "supersedes";
    private static final int OFFSET_DIGITS = 20;
    private static final Pattern NUMBERED = Pattern.compile("(0[0-8][0-9]{18})(\\.[a-z]+)");

    private final Disk disk;
    private volatile Path path;

    public PartitionDirectory(Disk disk, Path path) {
        this.disk = disk;
        this.path = path;
    }

    public Disk disk() {
        return disk;
    }

    public Path path() {
        return path;
    }

    /** The log has moved to another log directory. */
    public void relocate(Path newPath) {
        path = newPath;
    }

    /** Whether a file is part of a log, but neither a segment nor the draft of one. */
    public static boolean isSideFile(String name) {
        return !name.endsWith(SEGMENT)
                && !name.endsWith(".tmp")
                && !name.endsWith(DelayedDeletions.SUFFIX)
                && !name.equals(FUTURE_NAME);
    }

    /** Whether a file is one of the empty ones that an append may create or delete. */
    public static boolean isChangedByAppends(String name) {
        return name.equals(SOLE_COPY) || name.endsWith(TOPIC);
    }

    /** The offset that a segment, an index or a snapshot is named after. */
    public static OptionalLong offsetInName(Path file) {
        var name = NUMBERED.matcher(String.valueOf(file.getFileName()));
        return name.matches() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
    }

    public Path segment(long baseOffset) {
        return numbered(baseOffset, SEGMENT);
    }

    public Path index(long baseOffset) {
        return numbered(baseOffset, INDEX);
    }

    /** Where a deleted segment waits out {@code file.delete.delay.ms}. */
    public Path delayed(long baseOffset) {
        return numbered(baseOffset, SEGMENT + DelayedDeletions.SUFFIX);
    }

    public Path snapshot(long offset) {
        return numbered(offset, SNAPSHOT);
    }

    /** Where the kept part of a leased segment is copied before it takes the segment's place. */
    public Path replacement() {
        return path.resolve("segment.tmp");
    }

    /** Where compaction writes a segment before it takes the place of others. */
    public Path compactionDraft() {
        return path.resolve("compaction.tmp");
    }

    /** Where a repair writes a segment before it takes the damaged one's place. */
    public Path repairDraft() {
        return path.resolve("repair.tmp");
    }

    public Path compactionHistory() {
        return path.resolve("compaction.history");
    }

    /** A free name for bytes of this segment that cannot be used. */
    public Path damaged(long baseOffset) {
        return DiskFiles.unusedName(disk, path, padded(baseOffset), DAMAGED);
    }

    public Path topicIdFile() {
        return path.resolve(TOPIC_ID);
    }

    public List<Long> segmentOffsets() throws IOException {
        return offsetsOf(SEGMENT);
    }

    public List<Long> snapshotOffsets() throws IOException {
        return offsetsOf(SNAPSHOT);
    }

    /** The log start offset, or -1 if none is recorded. */
    public long readStart() throws IOException {
        return offsetsOf(START).stream().reduce(-1L, Math::max);
    }

    public void writeStart(long offset) throws IOException {
        writeOffset(START, offset);
    }

    /**
     * Durably records an offset as the name of an empty file, which needs no free space. An offset of 0 removes the
     * file.
     */
    public void writeOffset(String suffix, long offset) throws IOException {
        if (offset > 0) {
            disk.write(numbered(offset, suffix), new byte[0]);
            sync();
        }
        List<Long> others =
                offsetsOf(suffix).stream().filter(other -> other != offset).toList();
        for (long other : others) {
            disk.delete(numbered(other, suffix));
        }
        if (others.stream().anyMatch(other -> other > offset)) {
            sync();
        }
    }

    /** Either of the two copies of the topic id will do. The copy in a file's name cannot be torn. */
    public @Nullable UUID readTopicId() throws IOException {
        UUID inFile = readTopicIdFile();
        List<String> named = disk.list(path).stream()
                .filter(name -> name.endsWith(TOPIC) && TOPIC_NAME.matcher(name).matches())
                .toList();
        return named.size() == 1 ? UUID.fromString(named.get(0).replace(TOPIC, "")) : inFile;
    }

    public @Nullable UUID readTopicIdFile() throws IOException {
        ByteBuffer body = SideFile.TOPIC_ID.read(disk, topicIdFile());
        return body == null ? null : new UUID(body.getLong(), body.getLong());
    }

    /** Writes the second copy of the topic id, unless it exists. Only a partition with records needs it. */
    public void writeTopicIdName(UUID id) throws IOException {
        if (!disk.exists(path.resolve(id + TOPIC))) {
            disk.write(path.resolve(id + TOPIC), new byte[0]);
        }
    }

    public void writeTopicId(UUID id) throws IOException {
        ByteBuffer body = ByteBuffer.allocate(2 * Long.BYTES);
        body.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
        SideFile.TOPIC_ID.write(disk, topicIdFile(), body.array());
    }

    /**
     * Whether this directory was made while a log directory was offline, which may hold an older copy of the partition.
     */
    public boolean supersedes() {
        return disk.exists(path.resolve(SUPERSEDES));
    }

    public void supersede() throws IOException {
        disk.write(path.resolve(SUPERSEDES), new byte[0]);
        sync();
    }

    public void stopSuperseding() throws IOException {
        if (supersedes()) {
            disk.delete(path.resolve(SUPERSEDES));
            sync();
        }
    }

    /** Removes the indexes from one segment on, and the snapshots beyond an offset. Returns whether there were any. */
    public boolean removeSideFiles(long fromBaseOffset, long beyondOffset) throws IOException {
        var stale = new ArrayList<Path>();
        offsetsOf(INDEX).stream().filter(base -> base >= fromBaseOffset).forEach(base -> stale.add(index(base)));
        snapshotOffsets().stream().filter(at -> at > beyondOffset).forEach(at -> stale.add(snapshot(at)));
        for (Path file : stale) {
            disk.delete(file);
        }
        return !stale.isEmpty();
    }

    /** Removes the segments below a base offset, with their side files. */
    public void removeBelow(long baseOffset) throws IOException {
        for (String suffix : List.of(SEGMENT, INDEX, SNAPSHOT)) {
            for (long offset : offsetsOf(suffix)) {
                if (offset < baseOffset) {
                    disk.delete(numbered(offset, suffix));
                }
            }
        }
    }

    public void removeSegment(long baseOffset) throws IOException {
        disk.delete(index(baseOffset));
        disk.delete(segment(baseOffset));
    }

    public void sync() throws IOException {
        disk.sync(path);
    }

    private List<Long> offsetsOf(String suffix) throws IOException {
        return offsetsAmong(disk.list(path), suffix);
    }

    public static List<Long> offsetsAmong(List<String> names, String suffix) {
        return names.stream()
                .filter(name -> name.endsWith(suffix))
                .map(NUMBERED::matcher)
                .filter(name -> name.matches() && name.group(2).equals(suffix))
                .map(name -> Long.parseLong(name.group(1)))
                .toList();
    }

    private Path numbered(long offset, String suffix) {
        return path.resolve(padded(offset) + suffix);
    }

    private static String padded(long offset) {
        String digits = Long.toString(offset);
        return "0".repeat(OFFSET_DIGITS - digits.length()) + digits;
    }
}
