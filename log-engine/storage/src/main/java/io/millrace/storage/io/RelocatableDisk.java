package io.millrace.storage.io;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

/**
 * One log's view of the disk. A path in any directory that the log has had leads to its present directory, so a task on
 * the I/O pool finds its files although the log moves to another log directory meanwhile. Thread-safe.
 */
public final class RelocatableDisk implements Disk {
    private final Disk disk;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final List<Path> aliases = new ArrayList<>(1);
    private Path location;
    private volatile LogDirSpace logDirSpace;
    private volatile Consumer<String> watcher = name -> {};

    private interface Access<T, E extends Exception> {
        T run() throws E;
    }

    public RelocatableDisk(Disk disk, Path partitionDirectory, LogDirSpace logDirSpace) {
        this.disk = disk;
        this.location = partitionDirectory;
        this.logDirSpace = logDirSpace;
        aliases.add(partitionDirectory);
    }

    /** That of the present log directory. */
    public LogDirSpace logDirSpace() {
        return logDirSpace;
    }

    /** Tells one watcher the name of each file that has been written whole, renamed or deleted. Appends are not told. */
    public void watch(Consumer<String> newWatcher) {
        watcher = newWatcher;
    }

    /**
     * Runs the rename, and leads all paths to the new location, with no access in between.
     *
     * @param alias one more path by which the log's directory is known
     */
    public void relocate(IoTask rename, Path newLocation, Path alias, LogDirSpace space) throws IOException {
        lock.writeLock().lock();
        try {
            rename.run();
            location = newLocation;
            logDirSpace = space;
            if (!aliases.contains(alias)) {
                aliases.add(alias);
            }
        } finally {
            lock.writeLock().unlock();
        }
    }

    @Override
    public DiskFile open(Path file) throws IOException {
        return inPlace(() -> disk.open(locate(file)));
    }

    @Override
    public byte[] read(Path file) throws IOException {
        return inPlace(() -> disk.read(locate(file)));
    }

    @Override
    public void write(Path file, byte[] contents) throws IOException {
        change(() -> disk.write(locate(file), contents), file);
    }

    @Override
    public long size(Path file) throws IOException {
        return inPlace(() -> disk.size(locate(file)));
    }

    @Override
    public long lastModifiedMs(Path file) throws IOException {
        return inPlace(() -> disk.lastModifiedMs(locate(file)));
    }

    @Override
    public void setLastModifiedMs(Path file, long timeMs) throws IOException {
        change(() -> disk.setLastModifiedMs(locate(file), timeMs), file);
    }

    @Override
    public DiskSpace space(Path directory) throws IOException {
        return inPlace(() -> disk.space(locate(directory)));
    }

    @Override
    public boolean exists(Path path) {
        return inPlace(() -> disk.exists(locate(path)));
    }

    @Override
    public boolean isDirectory(Path path) {
        return inPlace(() -> disk.isDirectory(locate(path)));
    }

    @Override
    public boolean isWritable(Path path) {
        return inPlace(() -> disk.isWritable(locate(path)));
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        return inPlace(() -> disk.list(locate(directory)));
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        change(() -> disk.createDirectory(locate(directory)), directory);
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        change(() -> disk.move(locate(from), locate(to)), from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        change(() -> disk.delete(locate(path)), path);
    }

    @Override
    public void sync(Path path) throws IOException {
        change(() -> disk.sync(locate(path)));
    }

    private void change(IoTask task, Path... files) throws IOException {
        try {
            inPlace(() -> {
                task.run();
                return true;
            });
        } finally {
            for (Path file : files) {
                watcher.accept(String.valueOf(file.getFileName()));
            }
        }
    }

    private <T, E extends Exception> T inPlace(Access<T, E> access) throws E {
        lock.readLock().lock();
        try {
            return access.run();
        } finally {
            lock.readLock().unlock();
        }
    }

    private Path locate(Path path) {
        if (aliases.contains(path)) {
            return location;
        }
        return aliases.contains(path.getParent()) ? location.resolve(path.getFileName()) : path;
    }
}
