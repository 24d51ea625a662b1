package io.millrace.storage;

import io.millrace.storage.SimulatedNode.Directory;
import io.millrace.storage.SimulatedNode.File;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.DiskFile;
import io.millrace.storage.io.DiskSpace;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.Mapping;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** A deterministic disk in memory, which keeps no more promises than {@link Disk} makes. */
public final class SimulatedDisk implements Disk {
    private final Directory root = new Directory();
    private final Set<Path> failed = new HashSet<>();
    private LongSupplier clock = () -> Long.MAX_VALUE;
    private Consumer<Path> onWrite = file -> {};
    private int boots;
    private long changesUntilHalt = Long.MAX_VALUE;
    private boolean isFull;
    private boolean failsSyncs;
    private int syncs;
    private int openFiles;
    private int mappings;

    /** These directories exist from the start, durably. */
    public SimulatedDisk(Path... directories) {
        for (Path directory : directories) {
            Directory parent = root;
            for (Path part : directory) {
                var child = new Directory();
                parent.change(entries -> entries.putIfAbsent(part.toString(), child));
                parent.sync();
                parent = (Directory) parent.entries.get(part.toString());
            }
        }
    }

    /** Dates the files that are written from now on. */
    public synchronized void setClock(LongSupplier nowMs) {
        clock = nowMs;
    }

    /** Tells of each append and each file that is written, so that a test can make it take time. */
    public synchronized void onWrite(Consumer<Path> listener) {
        onWrite = listener;
    }

    /** The process dies: its handles stop working, and all that it wrote stays as it is. */
    public synchronized void crash() {
        boots++;
        changesUntilHalt = Long.MAX_VALUE;
        openFiles = 0;
        mappings = 0;
    }

    /** A crash that also damages whatever was not synced. */
    public synchronized void losePower(Random random) {
        crash();
        root.losePower(random);
    }

    /** Lets so many more changes through and fails the rest, until the next crash: a death in mid-operation. */
    public synchronized void haltAfter(int changes) {
        changesUntilHalt = changes;
    }

    @Override
    public synchronized DiskSpace space(Path directory) {
        long totalBytes = 1L << 40;
        return isFull ? new DiskSpace(totalBytes, totalBytes, 0) : new DiskSpace(totalBytes, 0, totalBytes);
    }

    /** A full disk takes no more bytes and no directory. It still has room for an empty file. */
    public synchronized void setFull(boolean full) {
        isFull = full;
    }

    public synchronized void setFailsSyncs(boolean fails) {
        failsSyncs = fails;
    }

    /** Nothing in this directory can be read or changed any more. */
    public synchronized void fail(Path directory) {
        failed.add(directory);
    }

    /** After a crash. What the failed directories had not synced is damaged. */
    public synchronized void repair(Random random) {
        List<Path> repaired = failed.stream().sorted().toList();
        failed.clear();
        repaired.forEach(directory -> lookUp(directory).losePower(random));
    }

    public synchronized void flip(Path file, int position, int bit) throws IOException {
        find(file, File.class).flip(position, bit);
    }

    public synchronized int syncCount() {
        return syncs;
    }

    public synchronized int openFileCount() {
        return openFiles;
    }

    public synchronized int mappingCount() {
        return mappings;
    }

    @Override
    public synchronized DiskFile open(Path file) throws IOException {
        var handle = new Handle(file, find(file, File.class));
        openFiles++;
        return handle;
    }

    @Override
    public synchronized byte[] read(Path path) throws IOException {
        File file = find(path, File.class);
        return Arrays.copyOf(file.bytes, file.size);
    }

    @Override
    public synchronized void write(Path path, byte[] contents) throws IOException {
        onWrite.accept(path);
        beginChange();
        if (!exists(path)) {
            link(path, new File());
        }
        File file = find(path, File.class);
        file.truncate(0);
        file.lastModifiedMs = clock.getAsLong();
        if (contents.length > 0) {
            requireSpace();
            file.append(ByteBuffer.wrap(contents));
        }
    }

    @Override
    public synchronized long size(Path file) throws IOException {
        return find(file, File.class).size;
    }

    @Override
    public synchronized long lastModifiedMs(Path file) throws IOException {
        return find(file, File.class).lastModifiedMs;
    }

    @Override
    public synchronized void setLastModifiedMs(Path file, long timeMs) throws IOException {
        find(file, File.class).lastModifiedMs = timeMs;
    }

    @Override
    public synchronized boolean exists(Path path) {
        return lookUp(path) != null;
    }

    @Override
    public synchronized boolean isDirectory(Path path) {
        return lookUp(path) instanceof Directory;
    }

    @Override
    public synchronized boolean isWritable(Path path) {
        return exists(path);
    }

    @Override
    public synchronized List<String> list(Path directory) throws IOException {
        return List.copyOf(find(directory, Directory.class).entries.keySet());
    }

    @Override
    public synchronized void createDirectory(Path directory) throws IOException {
        beginChange();
        requireSpace();
        if (exists(directory)) {
            throw new FileAlreadyExistsException(directory.toString());
        }
        link(directory, new Directory());
    }

    @Override
    public synchronized void move(Path from, Path to) throws IOException {
        beginChange();
        if (!from.getParent().equals(to.getParent())) {
            throw new IllegalArgumentException(from + " and " + to + " are in different directories");
        }
        SimulatedNode node = find(from, SimulatedNode.class);
        parentOf(from).change(entries -> {
            entries.remove(nameOf(from), node);
            entries.put(nameOf(to), node);
        });
    }

    @Override
    public synchronized void delete(Path path) throws IOException {
        beginChange();
        requireIntact(path);
        SimulatedNode node = lookUp(path);
        if (node instanceof Directory directory && !directory.entries.isEmpty()) {
            throw new DirectoryNotEmptyException(path.toString());
        }
        if (node != null) {
            parentOf(path).change(entries -> entries.remove(nameOf(path), node));
        }
    }

    @Override
    public synchronized void sync(Path path) throws IOException {
        syncNode(find(path, SimulatedNode.class));
    }

    private void syncNode(SimulatedNode node) throws IOException {
        beginChange();
        if (failsSyncs) {
            throw new IOException("Input/output error");
        }
        syncs++;
        node.sync();
    }

    private void beginChange() throws IOException {
        if (changesUntilHalt-- <= 0) {
            throw new IOException("The machine has halted");
        }
    }

    private void requireIntact(Path path) throws IOException {
        if (hasFailed(path)) {
            throw new IOException("Input/output error");
        }
    }

    private boolean hasFailed(Path path) {
        return !failed.isEmpty() && failed.stream().anyMatch(path::startsWith);
    }

    private void requireSpace() throws IOException {
        if (isFull) {
            throw new IOException("No space left on device");
        }
    }

    private void link(Path path, SimulatedNode node) throws IOException {
        parentOf(path).change(entries -> entries.put(nameOf(path), node));
    }

    private Directory parentOf(Path path) throws IOException {
        return path.getParent() == null ? root : find(path.getParent(), Directory.class);
    }

    private static String nameOf(Path path) {
        return path.getFileName().toString();
    }

    private <T extends SimulatedNode> T find(Path path, Class<T> type) throws IOException {
        requireIntact(path);
        SimulatedNode node = lookUp(path);
        if (!type.isInstance(node)) {
            throw new NoSuchFileException(path.toString());
        }
        return type.cast(node);
    }

    private SimulatedNode lookUp(Path path) {
        SimulatedNode node = hasFailed(path) ? null : root;
        for (String part : path.toString().split("/", -1)) {
            if (!part.isEmpty()) {
                node = node instanceof Directory directory ? directory.entries.get(part) : null;
            }
        }
        return node;
    }

    private final class Handle implements DiskFile {
        private final Path path;
        private final File file;
        private final int boot = boots;
        private boolean isClosed;

        Handle(Path path, File file) {
            this.path = path;
            this.file = file;
        }

        @Override
        public long size() {
            return file.size;
        }

        @Override
        public void read(long position, ByteBuffer target) throws IOException {
            whileOpen(() -> {
                if (position + target.remaining() > file.size) {
                    throw new EOFException();
                }
                target.put(file.bytes, (int) position, target.remaining());
            });
        }

        @Override
        public void append(ByteBuffer bytes) throws IOException {
            whileOpen(() -> {
                onWrite.accept(path);
                beginChange();
                requireSpace();
                file.append(bytes);
                file.lastModifiedMs = clock.getAsLong();
            });
        }

        @Override
        public void truncate(long size) throws IOException {
            whileOpen(() -> {
                beginChange();
                file.truncate((int) size);
            });
        }

        @Override
        public void sync() throws IOException {
            whileOpen(() -> syncNode(file));
        }

        @Override
        public Mapping map() throws IOException {
            whileOpen(() -> mappings++);
            return new Mapping(ByteBuffer.wrap(file.bytes), () -> ifSameBoot(() -> mappings--));
        }

        @Override
        public void close() {
            ifSameBoot(() -> openFiles -= isClosed ? 0 : 1);
            isClosed = true;
        }

        private void whileOpen(IoTask task) throws IOException {
            synchronized (SimulatedDisk.this) {
                if (isClosed || boot != boots) {
                    throw new ClosedChannelException();
                }
                requireIntact(path);
                task.run();
            }
        }

        private void ifSameBoot(Runnable action) {
            synchronized (SimulatedDisk.this) {
                if (boot == boots) {
                    action.run();
                }
            }
        }
    }
}
