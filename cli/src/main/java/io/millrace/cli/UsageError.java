package io.millrace.cli;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Describes a usage error in one line, with a hint on how to fix it. */
final class UsageError {
    private UsageError() {}

    static String describe(ParameterException error) {
        CommandLine command = error.getCommandLine();
        String seeHelp = "See '" + command.getCommandSpec().qualifiedName() + " --help'.";
        Set<String> subcommands = command.getHelp().subcommands().keySet();
        // A mistyped flag also leaves a required option missing. The typo is the cause, so it is reported first.
        List<String> unmatched = error instanceof UnmatchedArgumentException unknown
                ? unknown.getUnmatched()
                : command.getUnmatchedArguments();
        if (!unmatched.isEmpty()) {
            String word = unmatched.get(0);
            List<String> acceptingSubcommands = subcommands.stream()
                    .filter(name ->
                            takes(requireNonNull(command.getSubcommands().get(name)), word))
                    .toList();
            if (!acceptingSubcommands.isEmpty()) {
                return word + " goes after one of: " + String.join(", ", acceptingSubcommands) + ". " + seeHelp;
            }
            Stream<String> flags = command.getCommandSpec().options().stream()
                    .filter(option -> !option.hidden())
                    .flatMap(option -> Stream.of(option.names()))
                    .filter(name -> name.startsWith("--"));
            return (word.startsWith("-") ? "Unknown option '" : "Unexpected argument '") + word + "'. "
                    + FlagSpelling.closest(
                                    word,
                                    Stream.concat(flags, subcommands.stream()).toList())
                            .map(name -> "Did you mean " + name + "? ")
                            .orElse("")
                    + seeHelp;
        }
        boolean lacksSubcommand = "Missing required subcommand".equals(error.getMessage());
        // Picocli's message repeats the word.
        return String.valueOf(error.getMessage()).replace("option option", "option") + ". "
                + (lacksSubcommand ? "Choose one of: " + String.join(", ", subcommands) + "." : seeHelp);
    }

    private static boolean takes(CommandLine command, String flag) {
        return command.getCommandSpec().optionsMap().containsKey(flag);
    }
}
