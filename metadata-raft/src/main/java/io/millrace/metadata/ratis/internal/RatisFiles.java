package io.millrace.metadata.ratis.internal;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import io.millrace.common.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files that Ratis keeps for one quorum, in a directory named after the quorum's id. Changes are fsynced. */
public record RatisFiles(Path root) {
    private static final Pattern SEGMENT = Pattern.compile("log_(?:inprogress_(\\d{1,18})|(\\d{1,18})-(\\d{1,18}))");
    private static final Pattern SNAPSHOT = Pattern.compile("snapshot\\.(\\d{1,18})_(\\d{1,18})");
    private static final Pattern REPLACED_SNAPSHOTS = Pattern.compile("sm\\.tmp.*");

    public record RaftSegment(Path file, long firstIndex, long lastIndex) {
        static final long OPEN = Long.MAX_VALUE;

        public boolean isOpen() {
            return lastIndex == OPEN;
        }
    }

    public record Snapshot(Path file, long term, long index) {
        public Path digest() {
            return file.resolveSibling(file.getFileName() + ".md5");
        }
    }

    public Path current() {
        return root.resolve("current");
    }

    public Path snapshotDirectory() {
        return root.resolve("sm");
    }

    public Path snapshotFile(long term, long index) {
        return snapshotDirectory().resolve("snapshot." + term + "_" + index);
    }

    /** Where a leader's snapshot arrives. */
    public Path receivedDirectory() {
        return root.resolve("tmp");
    }

    public Path voteFile() {
        return current().resolve("raft-meta");
    }

    /** Holds the last configuration entry that was applied. */
    public Path votersFile() {
        return current().resolve("raft-meta.conf");
    }

    /** The oldest first. */
    public List<RaftSegment> segments() throws IOException {
        return list(
                current(),
                SEGMENT,
                (file, name) -> name.group(1) != null
                        ? new RaftSegment(file, Long.parseLong(name.group(1)), RaftSegment.OPEN)
                        : new RaftSegment(file, Long.parseLong(name.group(2)), Long.parseLong(name.group(3))),
                Comparator.comparingLong(RaftSegment::firstIndex));
    }

    /** The newest first. */
    public List<Snapshot> snapshots() throws IOException {
        return list(
                snapshotDirectory(),
                SNAPSHOT,
                (file, name) -> new Snapshot(file, Long.parseLong(name.group(1)), Long.parseLong(name.group(2))),
                Comparator.comparingLong(Snapshot::index).reversed());
    }

    /** Ratis installs a leader's snapshot by two renames, between which there is no snapshot directory. */
    public void undoInterruptedInstall() throws IOException {
        List<Path> replaced = list(root, REPLACED_SNAPSHOTS, (file, name) -> file, Comparator.<Path>reverseOrder());
        if (!Files.exists(snapshotDirectory()) && !replaced.isEmpty()) {
            move(replaced.get(0), snapshotDirectory());
        }
    }

    public void rename(RaftSegment segment, long firstIndex, long lastIndex) throws IOException {
        String range = lastIndex == RaftSegment.OPEN ? "inprogress_" + firstIndex : firstIndex + "-" + lastIndex;
        move(segment.file(), current().resolve("log_" + range));
    }

    /** Atomic. The temporary file is outside {@code current}, where Ratis would take it for a segment. */
    public void write(Path file, byte[] content) throws IOException {
        Path scratch = root.resolve("scratch");
        Files.write(scratch, content);
        DurableFiles.sync(scratch);
        move(scratch, file);
    }

    /** Works on a full disk. */
    public void truncate(Path file, int size) throws IOException {
        try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(size).force(true);
        }
    }

    public void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
        DurableFiles.sync(requireNonNull(file.getParent()));
    }

    public static void move(Path from, Path to) throws IOException {
        Files.move(from, to, ATOMIC_MOVE);
        DurableFiles.sync(requireNonNull(to.getParent()));
    }

    public static <T> List<T> list(
            Path directory, Pattern names, BiFunction<Path, Matcher, T> parse, Comparator<T> order) throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(directory)) {
            return files.flatMap(file -> {
                        Matcher name = names.matcher(file.getFileName().toString());
                        return name.matches() ? Stream.of(parse.apply(file, name)) : Stream.<T>empty();
                    })
                    .sorted(order)
                    .toList();
        }
    }
}
