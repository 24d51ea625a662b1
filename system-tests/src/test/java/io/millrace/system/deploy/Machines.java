package io.millrace.system.deploy;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.Root;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Throwaway copies of this system, host1 and so on, each under a real systemd. It takes root or sudo. */
final class Machines implements AutoCloseable {
    private static final Path BOOT = Path.of("src/test/sh/boot-machines").toAbsolutePath();
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Path folder;
    private final Process power;
    private final List<String> systemds;

    record Result(int exitCode, String output) {}

    Machines(Path folder, int count) throws IOException {
        this.folder = folder;
        Path log = folder.resolve("boot.log");
        power = Root.command(BOOT.toString(), folder.toString(), Integer.toString(count))
                .redirectError(log.toFile())
                .start();
        systemds = power.inputReader().lines().limit(count).toList();
        assertThat(systemds).as(Files.readString(log)).hasSize(count);
        for (int number = 1; number <= count; number++) {
            awaitSuccess(number, "systemctl is-active multi-user.target");
        }
    }

    /** Into the folder in which commands run. */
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
        await().atMost(PATIENCE).untilAsserted(() -> run(number, script));
    }

    Result attempt(int number, String script) throws IOException {
        Path output = Files.createTempFile(folder, "output", ".txt");
        Process process = shell(number, script)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        process.getOutputStream().close();
        int exitCode =
                process.onExit().orTimeout(PATIENCE.toSeconds(), SECONDS).join().exitValue();
        return new Result(exitCode, Files.readString(output).strip());
    }

    @Override
    public void close() throws IOException {
        power.getOutputStream().close();
        power.onExit().orTimeout(PATIENCE.toSeconds(), SECONDS).join();
    }

    private ProcessBuilder shell(int number, String script) {
        return Root.command(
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
