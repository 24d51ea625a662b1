package io.millrace.cli.support;

import com.google.protobuf.ByteString;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A zip archive that only its owner can read, and that gets its name once it is whole. */
final class BundleArchive implements AutoCloseable {
    private static final String DIRECTORY = "millrace-support/";

    private final Path target;
    private final Path partial;
    private final ZipOutputStream zip;
    private boolean isEmpty = true;

    private BundleArchive(Path target, Path partial) throws IOException {
        this.target = target;
        this.partial = partial;
        this.zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(partial)));
    }

    static BundleArchive create(Path target) throws IOException {
        Path partial =
                Files.createTempFile(target.toAbsolutePath().resolveSibling("."), ".millrace-support", ".partial");
        partial.toFile().deleteOnExit();
        return new BundleArchive(target, partial);
    }

    void add(String name, ByteString content) throws IOException {
        zip.putNextEntry(new ZipEntry(DIRECTORY + name));
        content.writeTo(zip);
        isEmpty = false;
    }

    boolean isEmpty() {
        return isEmpty;
    }

    void finish() throws IOException {
        zip.close();
        Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }
}
