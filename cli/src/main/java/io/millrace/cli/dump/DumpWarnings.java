package io.millrace.cli.dump;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;

/** Lines for standard error. */
final class DumpWarnings {
    private DumpWarnings() {}

    /** It appears after what has been dumped so far. */
    static void print(String line) {
        Output.flush();
        CommandErrors.report(line);
    }
}
