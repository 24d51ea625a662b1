package io.millrace.cli.completion;

import io.millrace.cli.common.Output;
import io.millrace.cli.common.ScriptNames;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Generates the completion script from the commands' picocli options, so the two cannot diverge. */
@Command(
        name = "completion",
        description = "Prints tab completion for bash and zsh. Load it with: source <(millrace completion)")
public final class CompletionCommand implements Runnable {
    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec self;

    @Override
    public void run() {
        CommandLine root = self.root().commandLine();
        Output.write(AutoComplete.bash(root.getCommandName(), root));
        ScriptNames.of(root).forEach((script, command) -> Output.write(AutoComplete.bash(script, command)));
    }
}
