package io.millrace.storage.directory;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.DiskFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The directories of deleted partitions, renamed to {@code .deleted} and emptied. Each stays until the checkpoint has
 * dropped its partition, so that recovery can tell a deletion from a loss, and deleting needs no free space.
 * Thread-safe.
 */
final class DeletedDirs {
    private static final String SUFFIX = ".deleted";
    private static final Pattern NAME = Pattern.compile("([0-9a-f-]{36}-[0-9]+)\\.[0-9]+\\" + SUFFIX);

    private final Disk disk;
    private final Path directory;
    private final Set<Path> emptied = ConcurrentHashMap.newKeySet();

    DeletedDirs(Disk disk, Path directory) {
        this.disk = disk;
        this.directory = directory;
    }

    /** Names the directory by topic id, since the topic's name alone might fill the 255 bytes of a file name. */
    static String stem(UUID topicId, TopicPartition partition) {
        return topicId + "-" + partition.partition();
    }

    /** Finishes the deletions that an earlier run left among these names, and returns their stems. */
    Set<String> resume(List<String> names) throws IOException {
        var stems = new HashSet<String>();
        for (String name : names) {
            Matcher parts = NAME.matcher(name);
            if (parts.matches()) {
                stems.add(parts.group(1));
                empty(directory.resolve(name));
            }
        }
        return stems;
    }

    Path markDeleted(Path partitionPath, String stem) throws IOException {
        Path deletedDir = DiskFiles.unusedName(disk, directory, stem, SUFFIX);
        disk.move(partitionPath, deletedDir);
        return deletedDir;
    }

    List<Path> present() {
        return emptied.stream().sorted().toList();
    }

    void remove(List<Path> deletedDirs) throws IOException {
        for (Path deletedDir : deletedDirs) {
            disk.delete(deletedDir);
            emptied.remove(deletedDir);
        }
        if (!deletedDirs.isEmpty()) {
            disk.sync(directory);
        }
    }

    /** Deletes the files. A subdirectory was not made by the broker, so it stays, and its parent with it. */
    void empty(Path deletedDir) throws IOException {
        if (deleteFilesIn(deletedDir)) {
            emptied.add(deletedDir);
        }
    }

    /** Deletes a directory that no checkpoint lists, such as a future replica's. */
    void deleteNow(Path unlisted) throws IOException {
        if (disk.exists(unlisted) && deleteFilesIn(unlisted)) {
            disk.delete(unlisted);
            disk.sync(directory);
        }
    }

    private boolean deleteFilesIn(Path deletedDir) throws IOException {
        boolean isEmpty = true;
        for (String name : disk.list(deletedDir)) {
            if (disk.isDirectory(deletedDir.resolve(name))) {
                isEmpty = false;
            } else {
                disk.delete(deletedDir.resolve(name));
            }
        }
        return isEmpty;
    }
}
