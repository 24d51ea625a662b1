package io.millrace.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a test class's main method in a JVM of its own. */
public final class ChildJvm {
    /** The JVM's exit code, and all that it printed. */
    public record Result(int exitCode, String output) {}

    private ChildJvm() {}

    public static String classPath() {
        return System.getProperty("java.class.path");
    }

    public static Result run(String classPath, Path outputFile, List<String> arguments)
            throws IOException, InterruptedException {
        var command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-cp", classPath));
        command.addAll(arguments);
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(outputFile.toFile())
                .start();
        try {
            return new Result(process.waitFor(), new String(Files.readAllBytes(outputFile), UTF_8));
        } finally {
            process.destroyForcibly();
        }
    }
}
