package io.millrace.common;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.StringReader;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Properties;
import java.util.stream.IntStream;

/** Writes and reads small files. A write is atomic and fsynced, so a crash leaves the old content or the new. */
public final class DurableFiles {
    /** A file's content is damaged, as opposed to being of another format. */
    public static final class UnreadableException extends IOException {
        UnreadableException(Path file) {
            super(file + " is damaged");
        }
    }

    private DurableFiles() {}

    public static void write(Path file, byte[] content) throws IOException {
        Path scratch = file.resolveSibling(file.getFileName() + ".tmp");
        Files.write(scratch, content);
        sync(scratch);
        Files.move(scratch, file, StandardCopyOption.ATOMIC_MOVE);
        sync(requireNonNull(file.toAbsolutePath().getParent()));
    }

    /** Fsyncs a file or a directory. */
    public static void sync(Path path) throws IOException {
        try (var channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Reads a properties file, refusing one of another format version than the given one. */
    public static Properties readVersioned(Path file, int version) throws IOException {
        return readVersioned(file, version, version);
    }

    public static Properties readVersioned(Path file, int oldest, int version) throws IOException {
        var properties = new Properties();
        try {
            properties.load(new StringReader(Files.readString(file)));
        } catch (IllegalArgumentException | CharacterCodingException e) {
            throw new UnreadableException(file);
        }
        String found = properties.getProperty("version", "");
        if (!found.matches("[1-9]\\d*")) {
            throw new UnreadableException(file);
        }
        if (IntStream.rangeClosed(oldest, version)
                .noneMatch(known -> String.valueOf(known).equals(found))) {
            throw new IOException(file + " has format " + found + ", but this release reads format " + version);
        }
        return properties;
    }
}
