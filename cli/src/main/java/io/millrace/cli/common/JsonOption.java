package io.millrace.cli.common;

import picocli.CommandLine.Option;

/** The --json flag of a tool that lists or describes. */
public final class JsonOption {
    @Option(names = "--json", description = "Print JSON instead of text.")
    private boolean chosen;

    public boolean isChosen() {
        return chosen;
    }

    /** Prints a command's whole result as one document, through {@link JsonOutput}. */
    public void print(Object result) {
        Output.println(JsonOutput.indented(result));
    }
}
