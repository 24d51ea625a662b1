package io.millrace.system.deploy;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.RootCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Throwaway systemd-nspawn containers of this system, named host1 and so on, each booting a real systemd. It needs root
 * or sudo.
 */
final class SystemdContainers implements AutoCloseable {
    private static final Path BOOT = Path.of("src/test/sh/boot-machines").toAbsolutePath();
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final Path directory;
    private final Process bootProcess;
    private final List<String> systemds;

    record Result(int exitCode, String output) {}

    SystemdContainers(Path directory, int count) throws IOException {
        this.directory = directory;
        Path log = directory.resolve("boot.log");
        bootProcess = RootCommand.command(BOOT.toString(), directory.toString(), Integer.toString(count))
                .redirectError(log.toFile())
                .start();
        systemds = bootProcess.inputReader().lines().limit(count).toList();
        assertThat(systemds).as(Files.readString(log)).hasSize(count);
        for (int number = 1; number <= count; number++) {
            awaitSuccess(number, "systemctl is-active multi-user.target");
        }
    }

    /** Copies a file into the container's working directory. */
    void copy(int number, Path file) throws IOException {
        Process copying = shell(number, "cat >'" + file.getFileName() + "'")
                .redirectInput(file.toFile())
                .start();
        assertThat(copying.onExit().join().exitValue()).isZero();
    }

    /** Expects every command of the script to succeed, and returns all that they print. */
    String run(int number, String script) throws IOException {
        Result result = attempt(number, script);
        if (result.exitCode() != 0) {
            throw new AssertionError(script + "\n" + result + attempt(number, "journalctl -n 30 -u 'millrace*'"));
        }
        return result.output();
    }

    void awaitSuccess(int number, String script) {
        await().atMost(TIMEOUT).untilAsserted(() -> run(number, script));
    }

    Result attempt(int number, String script) throws IOException {
        Path output = Files.createTempFile(directory, "output", ".txt");
        Process process = shell(number, script)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        process.getOutputStream().close();
        int exitCode =
                process.onExit().orTimeout(TIMEOUT.toSeconds(), SECONDS).join().exitValue();
        return new Result(exitCode, Files.readString(output).strip());
    }

    @Override
    public void close() throws IOException {
        bootProcess.getOutputStream().close();
        bootProcess.onExit().orTimeout(TIMEOUT.toSeconds(), SECONDS).join();
    }

    private ProcessBuilder shell(int number, String script) {
        return RootCommand.command(
                "nsenter",
                "--target",
                systemds.get(number - 1),
                "--all",
                "env",
                "--ignore-environment",
                "--chdir=/srv",
                "PATH=/usr/sbin:/usr/bin",
                "sh",
                "-ec",
                script);
    }
}
