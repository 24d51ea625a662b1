package io.millrace.storage.io;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * All file access of the log engine, so that tests can swap in a disk that loses power. Nothing is durable until it
 * is synced: contents through their file, and names through their directory. Thread-safe.
 */
public interface Disk {
    /** Opens a file that exists. */
    DiskFile open(Path file) throws IOException;

    byte[] read(Path file) throws IOException;

    /** Creates the file or replaces its contents. */
    void write(Path file, byte[] contents) throws IOException;

    long size(Path file) throws IOException;

    long lastModifiedMs(Path file) throws IOException;

    void setLastModifiedMs(Path file, long timeMs) throws IOException;

    DiskSpace space(Path directory) throws IOException;

    boolean exists(Path path);

    boolean isDirectory(Path path);

    /** Needs neither free space nor a file descriptor. */
    boolean isWritable(Path path);

    /** The names in a directory, sorted. */
    List<String> list(Path directory) throws IOException;

    void createDirectory(Path directory) throws IOException;

    /** Renames atomically within one directory, over any file of that name. */
    void move(Path from, Path to) throws IOException;

    /** Removes a file or an empty directory, if it exists. Open files and mappings keep their contents. */
    void delete(Path path) throws IOException;

    /** Makes a file's contents, or a directory's names, durable. */
    void sync(Path path) throws IOException;
}
