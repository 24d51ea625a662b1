package io.millrace.remote.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.function.Consumer;

/** Objects as files under a directory that every broker has mounted. */
public final class DirectoryStore implements ObjectStore {
    /** Ends the name of a file that is being written. A crash can leave one, which is listed so that it can be deleted. */
    public static final String PARTIAL = ".part";

    private final Path root;

    public DirectoryStore(Path root) {
        this.root = root;
    }

    /** Creates only the last directory of the path, since a missing parent may be a missing mount. */
    @Override
    public void prepare() throws IOException {
        try {
            makeDirectory(root);
        } catch (NoSuchFileException e) {
            throw new StoreException("The directory " + root.getParent() + " does not exist", e);
        } catch (IOException e) {
            throw failed("create", root, e);
        }
    }

    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        requireRoot();
        Path file = root.resolve(key);
        Path partial = root.resolve(key + PARTIAL);
        var source = new WatchedContent(content);
        try {
            Path directory = root;
            for (Path name : root.relativize(requireNonNull(file.getParent()))) {
                directory = directory.resolve(name);
                makeDirectory(directory);
            }
            write(partial, source);
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
            sync(directory);
        } catch (IOException e) {
            partial.toFile().delete();
            throw source.failureOr(failed("write", file, e));
        }
    }

    @Override
    public void read(String key, long position, ByteBuffer target) throws IOException {
        Path file = root.resolve(key);
        int count = 0;
        try (var channel = FileChannel.open(file)) {
            for (long at = position; target.hasRemaining() && count >= 0; at += count) {
                count = channel.read(target, at);
            }
        } catch (NoSuchFileException e) {
            requireRoot();
            throw StoreException.missing(file.toString());
        } catch (IOException e) {
            throw failed("read", file, e);
        }
        if (target.hasRemaining()) {
            throw StoreException.damaged(file.toString(), "it is too short");
        }
    }

    @Override
    public void list(String prefix, Consumer<ListedObject> visitor) throws IOException {
        requireRoot();
        Path directory = root.resolve(prefix);
        try {
            Files.walkFileTree(directory, new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                    visitor.accept(new ListedObject(root.relativize(file).toString(), attributes.size()));
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFileFailed(Path file, IOException cause) throws IOException {
                    if (cause instanceof NoSuchFileException) {
                        return FileVisitResult.CONTINUE;
                    }
                    throw cause;
                }
            });
        } catch (IOException e) {
            throw failed("list", directory, e);
        }
    }

    @Override
    public void delete(List<String> keys) throws IOException {
        requireRoot();
        for (String key : keys) {
            Path file = root.resolve(key);
            try {
                Files.deleteIfExists(file);
            } catch (IOException e) {
                throw failed("delete", file, e);
            }
            // A write that loses its directory to this is tried again.
            Path directory = requireNonNull(file.getParent());
            while (!directory.equals(root) && directory.toFile().delete()) {
                directory = requireNonNull(directory.getParent());
            }
        }
    }

    private static void write(Path file, Content content) throws IOException {
        try (Chunks chunks = content.open();
                var out = FileChannel.open(
                        file,
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.TRUNCATE_EXISTING)) {
            for (ByteBuffer chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
                while (chunk.hasRemaining()) {
                    out.write(chunk);
                }
            }
            out.force(false);
        }
    }

    private static void makeDirectory(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            try {
                Files.createDirectory(directory);
            } catch (FileAlreadyExistsException e) {
                if (!Files.isDirectory(directory)) {
                    throw new NotDirectoryException(directory.toString());
                }
            }
        }
        // Whoever created it may not have synced its name yet.
        sync(requireNonNull(directory.getParent()));
    }

    private static void sync(Path directory) throws IOException {
        try (var channel = FileChannel.open(directory)) {
            channel.force(true);
        }
    }

    private void requireRoot() throws StoreException {
        if (!Files.isDirectory(root)) {
            throw new StoreException("The directory " + root + " does not exist");
        }
    }

    private static StoreException failed(String action, Path path, IOException cause) {
        return new StoreException("Cannot " + action + " " + path + ": " + cause, cause);
    }
}
