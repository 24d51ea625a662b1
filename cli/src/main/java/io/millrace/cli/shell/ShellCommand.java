package io.millrace.cli.shell;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Terminal;
import io.millrace.client.admin.Admin;
import io.millrace.common.Text;
import io.millrace.core.settings.files.TextInput;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes its commands as zookeeper-shell.sh did: one as arguments, or many on standard input. */
@Command(
        name = "metadata-shell",
        description = "Browses a live cluster as the tree that Kafka kept in ZooKeeper.",
        footer = {"", "Commands:", ShellInterpreter.HELP})
public final class ShellCommand implements Callable<Integer> {
    private static final int MAX_LINE_CHARS = 64 * 1024;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(
            names = {"--snapshot", "-s"},
            hidden = true)
    private @Nullable String snapshot;

    @Option(names = "-R", hidden = true)
    private boolean isDeep;

    @Mixin
    private JsonOption json = new JsonOption();

    @Parameters(
            paramLabel = "COMMAND",
            description = "Such as: ls /brokers/ids. Default: commands from standard input. A HOST:PORT in front"
                    + " stands for --bootstrap-server.")
    private List<String> arguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        require(snapshot == null, "This shell reads a live cluster, not a snapshot: give --bootstrap-server");
        var words = new ArrayList<>(wordsOf(String.join(" ", arguments)));
        if (!words.isEmpty() && words.get(0).matches(".+:\\d+")) {
            cluster.useServers(words.remove(0));
        }
        if (isDeep) {
            words.add("-R");
        }
        try (Admin admin = cluster.admin()) {
            // So that a wrong address fails at once, and not at each command.
            admin.cluster().describe().join();
            var interpreter = new ShellInterpreter(new ClusterTree(admin).root(), json.isChosen());
            if (words.isEmpty()) {
                return runFromStdin(interpreter);
            }
            interpreter.run(words);
            return 0;
        }
    }

    /** Continues after a failed command. The failure sets the exit code only if the input is not interactive. */
    private static int runFromStdin(ShellInterpreter interpreter) throws IOException {
        Reader input = null;
        boolean isInteractive = Terminal.isStdin() && Terminal.isStdout();
        int exitCode = 0;
        while (true) {
            if (isInteractive) {
                Output.print(interpreter.currentDirectory() + "> ");
            }
            if (input == null) {
                // This waits for the first line, so it comes after the prompt.
                TextInput text = TextInput.of(System.in);
                input = new BufferedReader(new InputStreamReader(text.bytes(), text.charset()));
            }
            String line = readLine(input);
            if (line == null) {
                Output.print(isInteractive ? "\n" : "");
                return exitCode;
            }
            List<String> words = wordsOf(line);
            try {
                if (!words.isEmpty() && !words.get(0).startsWith("#") && !interpreter.run(words)) {
                    return exitCode;
                }
            } catch (CommandFailure | CompletionException failure) {
                CommandErrors.report(failure);
                exitCode = isInteractive ? 0 : CommandFailure.FAILED;
            }
        }
    }

    private static @Nullable String readLine(Reader input) throws IOException {
        var line = new StringBuilder();
        for (int next = input.read(); next != '\n'; next = input.read()) {
            if (next < 0) {
                return line.isEmpty() ? null : line.toString();
            }
            line.append((char) next);
            require(line.length() <= MAX_LINE_CHARS, "A line of input is too long to be a command");
        }
        return line.toString();
    }

    /** No name in the tree holds a blank or a quote, so quotes are just passed over. */
    private static List<String> wordsOf(String line) {
        return Stream.of(Text.strip(line).split("[\\s\"']+"))
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
