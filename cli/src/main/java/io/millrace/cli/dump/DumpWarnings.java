package io.millrace.cli.dump;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;

/** Prints warnings to standard error. */
final class DumpWarnings {
    private DumpWarnings() {}

    /** Flushes standard output first, so that the warning follows what has been dumped so far. */
    static void print(String line) {
        Output.flush();
        CommandErrors.report(line);
    }
}
