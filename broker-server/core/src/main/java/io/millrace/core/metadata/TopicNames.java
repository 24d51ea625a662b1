package io.millrace.core.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import java.util.regex.Pattern;

/** What a topic may be called. Names become folder names, so this is also what keeps them inside a log directory. */
public final class TopicNames {
    public static final int MAX_LENGTH = 249;

    private static final Pattern LEGAL = Pattern.compile("[a-zA-Z0-9._-]+");
    private static final String METADATA_TOPIC = "__cluster_metadata";

    private TopicNames() {}

    public static Outcome<String> check(String name) {
        if (name.isEmpty() || name.length() > MAX_LENGTH) {
            return invalid("A topic's name has 1 to " + MAX_LENGTH + " characters, not " + name.length() + ".");
        }
        if (name.equals(".") || name.equals("..")) {
            return invalid("A topic cannot be called '" + name + "'.");
        }
        if (!LEGAL.matcher(name).matches()) {
            return invalid("'" + name.replaceAll("\\p{Cntrl}", "?")
                    + "' is no topic name: use ASCII letters, digits, '.', '_' and '-'.");
        }
        return Outcome.ok(name);
    }

    /** Kept for the cluster's own use. */
    public static boolean isReserved(String name) {
        return name.equals(METADATA_TOPIC) || InternalTopic.isInternal(name);
    }

    private static Outcome<String> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_TOPIC_EXCEPTION, reason);
    }
}
