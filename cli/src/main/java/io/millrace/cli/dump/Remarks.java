package io.millrace.cli.dump;

import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;

/** Lines for standard error. */
final class Remarks {
    private Remarks() {}

    /** It appears after what has been dumped so far. */
    static void print(String line) {
        Output.flush();
        Progress.erase();
        System.err.println(line);
    }
}
