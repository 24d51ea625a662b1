package io.millrace.node.storage;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.node.startup.StartupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryLockTest {
    @TempDir
    Path directory;

    @Test
    void aSecondNodeInThisProcessIsRefusedUnderAnyNameUntilTheFirstCloses(@TempDir Path elsewhere) throws IOException {
        Path link = Files.createSymbolicLink(elsewhere.resolve("link"), directory);
        DirectoryLock first = DirectoryLock.acquire(directory);

        assertThatThrownBy(() -> DirectoryLock.acquire(link))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(link + " is in use by another node");
        first.close();
        DirectoryLock.acquire(link).close();
    }

    @Test
    void aRefusedAttemptInThisProcessDoesNotReleaseTheLockForOthers() throws Exception {
        DirectoryLock lock = DirectoryLock.acquire(directory);
        assertThatThrownBy(() -> DirectoryLock.acquire(directory)).isInstanceOf(StartupException.class);

        try (var other = new OtherProcess(directory)) {
            assertThat(other.gotLock()).isFalse();
        } finally {
            lock.close();
        }
    }

    @Test
    void anotherProcessHoldsTheDirectoryUntilItEnds() throws Exception {
        try (var other = new OtherProcess(directory)) {
            assertThat(other.gotLock()).isTrue();

            assertThatThrownBy(() -> DirectoryLock.acquire(directory))
                    .hasMessageContaining("is in use by another node");
        }
        DirectoryLock.acquire(directory).close();
    }

    /** A JVM that tries to lock the directory, prints whether it could, and stays until its input ends. */
    static final class OtherProcess implements AutoCloseable {
        private final Process process;

        OtherProcess(Path directory) throws IOException {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            process = new ProcessBuilder(
                            java,
                            "-cp",
                            System.getProperty("java.class.path"),
                            OtherProcess.class.getName(),
                            directory.toString())
                    .start();
        }

        public static void main(String[] args) throws IOException {
            try {
                DirectoryLock lock = DirectoryLock.acquire(Path.of(args[0]));
                System.out.println("locked");
                System.in.readAllBytes();
                lock.close();
            } catch (StartupException inUse) {
                System.out.println("refused");
            }
        }

        boolean gotLock() throws IOException {
            String answer = process.inputReader().readLine();
            assertThat(answer).isIn("locked", "refused");
            return answer.equals("locked");
        }

        @Override
        public void close() throws IOException {
            process.getOutputStream().close();
            assertThat(process.onExit()).succeedsWithin(60, SECONDS);
        }
    }
}
