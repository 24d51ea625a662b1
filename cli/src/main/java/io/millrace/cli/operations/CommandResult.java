package io.millrace.cli.operations;

import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import java.util.List;

/** Prints the result of a command whose exit code is part of its answer. */
final class CommandResult {
    private CommandResult() {}

    /** Prints JSON or text, and returns the exit code. A closed pipe must not turn a failure into exit code 0. */
    static int print(boolean isSuccess, JsonOption json, Object document, List<String> lines) {
        try {
            Output.println(
                    json.isChosen()
                            ? JsonOutput.indented(document)
                            : lines.stream().map(OneLine::of).collect(joining("\n")));
        } catch (Output.PipeClosed unread) {
            // The exit code still carries the result.
        }
        return isSuccess ? 0 : CommandFailure.FAILED;
    }
}
