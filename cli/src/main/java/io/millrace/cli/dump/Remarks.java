package io.millrace.cli.dump;

import io.millrace.cli.common.Failures;
import io.millrace.cli.common.Output;

/** Lines for standard error. */
final class Remarks {
    private Remarks() {}

    /** It appears after what has been dumped so far. */
    static void print(String line) {
        Output.flush();
        Failures.tell(line);
    }
}
