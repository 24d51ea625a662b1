package io.millrace.storage.io;

import static java.util.Map.entry;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;

/** The machine's file system. Interrupting a thread that is using a file closes that file, so do not. */
public final class LocalDisk implements Disk {
    /** Runs each fsync, and may time it. */
    public interface SyncRunner {
        void run(IoTask fsync) throws IOException;
    }

    private final AppendMethod appendMethod;
    private final SyncRunner syncs;

    public LocalDisk(AppendMethod appendMethod) {
        this(appendMethod, IoTask::run);
    }

    public LocalDisk(AppendMethod appendMethod, SyncRunner syncs) {
        this.appendMethod = appendMethod;
        this.syncs = syncs;
    }

    @Override
    public DiskFile open(Path file) throws IOException {
        long size = Files.size(file);
        return new LocalFile(
                FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE), size, appendMethod, syncs);
    }

    @Override
    public byte[] read(Path file) throws IOException {
        return Files.readAllBytes(file);
    }

    @Override
    public void write(Path file, byte[] contents) throws IOException {
        Files.write(file, contents);
    }

    @Override
    public long size(Path file) throws IOException {
        return Files.size(file);
    }

    @Override
    public long lastModifiedMs(Path file) throws IOException {
        return Files.getLastModifiedTime(file).toMillis();
    }

    @Override
    public void setLastModifiedMs(Path file, long timeMs) throws IOException {
        Files.setLastModifiedTime(file, FileTime.fromMillis(timeMs));
    }

    @Override
    public DiskSpace space(Path directory) throws IOException {
        // A FileStore would read the table of mounts each time.
        File file = directory.toFile();
        long totalBytes = file.getTotalSpace();
        if (totalBytes == 0) {
            throw new IOException("The size of " + directory + " cannot be read");
        }
        return new DiskSpace(totalBytes, totalBytes - file.getFreeSpace(), file.getUsableSpace());
    }

    @Override
    public boolean exists(Path path) {
        return Files.exists(path);
    }

    @Override
    public boolean isDirectory(Path path) {
        return Files.isDirectory(path);
    }

    @Override
    public boolean isWritable(Path path) {
        return Files.isWritable(path);
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        } catch (UncheckedIOException e) {
            throw new IOException("Cannot list " + directory, e);
        }
    }

    @Override
    public void createDirectory(Path directory) throws IOException {
        Files.createDirectory(directory);
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path path) throws IOException {
        Files.deleteIfExists(path);
    }

    @Override
    public void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            syncs.run(() -> channel.force(true));
        }
    }
}
