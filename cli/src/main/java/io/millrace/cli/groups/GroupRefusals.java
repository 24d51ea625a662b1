package io.millrace.cli.groups;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.MillraceException;
import java.util.Set;

/**
 * Reports errors that come from a group's state, such as NON_EMPTY_GROUP. Kafka's tool prints them on standard output
 * and exits with 0, and runbooks depend on both. With --json or --export they go to standard error instead.
 */
final class GroupRefusals {
    static final String NO_SUCH_GROUP = "GROUP_ID_NOT_FOUND";

    static final String OTHER_KIND = "INCONSISTENT_GROUP_PROTOCOL";

    private static final Set<String> OF_GROUP_STATE =
            Set.of(NO_SUCH_GROUP, OTHER_KIND, "NON_EMPTY_GROUP", "GROUP_SUBSCRIBED_TO_TOPIC", "UNKNOWN_MEMBER_ID");

    private final boolean isJson;
    private final boolean isCsv;
    private int exitCode;

    GroupRefusals(boolean isJson, boolean isCsv) {
        this.isJson = isJson;
        this.isCsv = isCsv;
    }

    /** Whether the error comes from a group's state. Any other error fails the command. */
    static boolean covers(MillraceException failure) {
        return OF_GROUP_STATE.contains(failure.errorName());
    }

    static String reason(MillraceException failure) {
        String text = switch (failure.errorName()) {
            case NO_SUCH_GROUP -> "The group id does not exist.";
            case "NON_EMPTY_GROUP" -> "The group is not empty. Stop its members first.";
            case "GROUP_SUBSCRIBED_TO_TOPIC" -> "The group is subscribed to this topic; stop those members first.";
            default -> OneLine.of(failure.getMessage());
        };
        return failure.errorName() + ": " + text;
    }

    void report(String message) {
        if (isJson || isCsv) {
            CommandErrors.report("Error: " + message);
        } else {
            Output.println("\nError: " + OneLine.of(message));
        }
        // Kafka has no --json, so no runbook expects a 0 with it.
        exitCode = isJson ? CommandFailure.FAILED : 0;
    }

    int exitCode() {
        return exitCode;
    }
}
