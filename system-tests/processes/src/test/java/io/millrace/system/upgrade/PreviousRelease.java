package io.millrace.system.upgrade;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;

/** Builds the release before this one from the repository's history, once, and keeps it under {@code target}. */
final class PreviousRelease {
    private static final String COMMIT = "f1155fff3fc50df781048b39cd22ac99b492a0c8";

    private static final Path REPOSITORY = Path.of("../..");
    private static final Path CACHE = Path.of("target/previous-release").toAbsolutePath();

    private PreviousRelease() {}

    /** The directory that holds its {@code bin} and {@code libs}. */
    static synchronized Path distribution() throws IOException, InterruptedException {
        // Test classes run in two JVMs at once, and share the directory. Closing the channel releases the lock.
        try (var lockFile = FileChannel.open(Files.createDirectories(CACHE).resolve("lock"), CREATE, WRITE)) {
            lockFile.lock();
            return buildUnlessCached();
        }
    }

    private static Path buildUnlessCached() throws IOException, InterruptedException {
        Path distribution = CACHE.resolve(COMMIT);
        if (Files.isDirectory(distribution)) {
            return distribution;
        }
        Path sources = CACHE.resolve("sources");
        if (Files.exists(sources)) {
            PathUtils.deleteDirectory(sources);
        }
        Files.createDirectories(sources);
        run(
                "The previous release is commit " + COMMIT + ", which is not in this checkout."
                        + " Use a clone with the whole history: git fetch --unshallow",
                REPOSITORY,
                "git",
                "archive",
                "--output",
                sources.resolve("sources.tar").toString(),
                COMMIT);
        run("Cannot unpack the previous release", sources, "tar", "-xf", "sources.tar");
        // Its checks passed when it was released, and would take most of the build's time.
        run(
                "Cannot build the previous release",
                sources,
                "./mvnw",
                "-B",
                "-q",
                "-pl",
                "deploy",
                "-am",
                "package",
                "-DskipTests",
                "-Djdeb.skip",
                "-Derrorprone.flags=-Xplugin:ErrorProne -XepExcludedPaths:.*");
        // The move is atomic, so a build that was cut short leaves nothing that looks finished.
        Files.move(sources.resolve("deploy/target/millrace"), distribution);
        PathUtils.deleteDirectory(sources);
        return distribution;
    }

    private static void run(String ifItFails, Path directory, String... command)
            throws IOException, InterruptedException {
        Path output = CACHE.resolve("build.log");
        var builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        int exitCode = builder.start().waitFor();
        assertThat(exitCode)
                .withFailMessage("%s%n%s", ifItFails, Files.readString(output))
                .isZero();
    }
}
