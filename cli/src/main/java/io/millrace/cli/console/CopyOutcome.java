package io.millrace.cli.console;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Remedies;
import io.millrace.client.MillraceException;
import org.jspecify.annotations.Nullable;

/** How a console consumer's printing ended. It is reported here, since after a signal the JVM ends once the tool returns. */
record CopyOutcome(@Nullable String failure, boolean isPipeClosed) {
    static CopyOutcome of(Runnable copy) {
        try {
            copy.run();
            return new CopyOutcome(null, false);
        } catch (Output.PipeClosed e) {
            return new CopyOutcome(null, true);
        } catch (MillraceException e) {
            return new CopyOutcome(Remedies.explain(e), false);
        } catch (CommandFailure e) {
            return new CopyOutcome(e.getMessage(), false);
        }
    }

    /**
     * Returns the exit code.
     *
     * @param commitFailure why the group's progress may not have been stored, or null
     */
    int report(long processed, @Nullable String commitFailure) {
        String first = failure == null ? commitFailure : failure;
        if (!isPipeClosed && (first == null || processed > 0)) {
            CommandErrors.report("Processed a total of " + processed + " messages");
        }
        if (first != null) {
            CommandErrors.report(first);
        }
        return first == null ? 0 : CommandFailure.FAILED;
    }
}
