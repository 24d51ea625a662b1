package io.millrace.node.storage;

import io.millrace.node.startup.StartupException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessMode;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps other processes, and other nodes in this one, out of a directory. */
final class DirectoryLock implements AutoCloseable {
    /** Closing any channel to a file drops the process's lock on it, so a second channel must never be opened. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path directory;
    private final FileChannel channel;

    private DirectoryLock(Path directory, FileChannel channel) {
        this.directory = directory;
        this.channel = channel;
    }

    static DirectoryLock acquire(Path path) throws IOException {
        Path directory = path.toRealPath();
        if (!HELD.add(directory)) {
            throw inUse(path);
        }
        try {
            // A writable lock file may be left in a directory that has become read-only.
            directory.getFileSystem().provider().checkAccess(directory, AccessMode.WRITE);
            var channel =
                    FileChannel.open(directory.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw inUse(path);
            }
            return new DirectoryLock(directory, channel);
        } catch (IOException | RuntimeException e) {
            HELD.remove(directory);
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        try {
            channel.close();
        } finally {
            HELD.remove(directory);
        }
    }

    private static StartupException inUse(Path directory) {
        return new StartupException(directory + " is in use by another node; each needs log.dirs of its own");
    }
}
