package io.millrace.system.deploy;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;

/** What the build has left in {@code deploy/target}. */
final class BuiltPackages {
    private BuiltPackages() {}

    static Path matching(String glob) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of("../../deploy/target"), glob)) {
            return Streams.stream(files)
                    .max(Comparator.comparingLong(file -> file.toFile().lastModified()))
                    .orElseThrow()
                    .toAbsolutePath();
        }
    }
}
