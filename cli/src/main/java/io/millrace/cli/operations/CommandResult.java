package io.millrace.cli.operations;

import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import java.util.List;

/** The end of a command whose exit code is its answer. */
final class CommandResult {
    private CommandResult() {}

    /** Prints the document or the lines, and gives the exit code. A closed pipe must not turn a no into a yes. */
    static int print(boolean isSuccess, JsonOption json, Object document, List<String> lines) {
        try {
            Output.println(
                    json.isChosen()
                            ? JsonOutput.indented(document)
                            : lines.stream().map(OneLine::of).collect(joining("\n")));
        } catch (Output.PipeClosed unread) {
            // The exit code still tells.
        }
        return isSuccess ? 0 : CommandFailure.FAILED;
    }
}
