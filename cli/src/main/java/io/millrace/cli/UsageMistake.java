package io.millrace.cli;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Puts a mistake on the command line into one line, with its mend. */
final class UsageMistake {
    private UsageMistake() {}

    static String describe(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        String seeHelp = "See '" + command.getCommandSpec().qualifiedName() + " --help'.";
        Set<String> subcommands = command.getHelp().subcommands().keySet();
        // A mistyped flag also leaves a required one missing, but it is the cause.
        List<String> unmatched = mistake instanceof UnmatchedArgumentException unknown
                ? unknown.getUnmatched()
                : command.getUnmatchedArguments();
        if (!unmatched.isEmpty()) {
            String word = unmatched.get(0);
            Stream<String> flags = command.getCommandSpec().options().stream()
                    .filter(option -> !option.hidden())
                    .flatMap(option -> Stream.of(option.names()))
                    .filter(name -> name.startsWith("--"));
            return (word.startsWith("-") ? "Unknown option '" : "Unexpected argument '") + word + "'. "
                    + Spelling.closest(
                                    word,
                                    Stream.concat(flags, subcommands.stream()).toList())
                            .map(name -> "Did you mean " + name + "? ")
                            .orElse("")
                    + seeHelp;
        }
        boolean lacksSubcommand = "Missing required subcommand".equals(mistake.getMessage());
        return mistake.getMessage() + ". "
                + (lacksSubcommand ? "Choose one of: " + String.join(", ", subcommands) + "." : seeHelp);
    }
}
