package io.millrace.core.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.Set;
import java.util.regex.Pattern;

/** The rules for topic names. Names become directory names, so these rules also keep logs inside a log directory. */
public final class TopicNames {
    public static final int MAX_LENGTH = 249;
    public static final String CLUSTER_METADATA = "__cluster_metadata";
    public static final String CONSUMER_OFFSETS = "__consumer_offsets";
    public static final String TRANSACTION_STATE = "__transaction_state";

    private static final Pattern LEGAL = Pattern.compile("[a-zA-Z0-9._-]+");

    /** The coordinators' topics. Request validation and the tools need to know them without a broker. */
    private static final Set<String> INTERNAL = Set.of(CONSUMER_OFFSETS, TRANSACTION_STATE);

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

    /** Whether a coordinator keeps its state in this topic. */
    public static boolean isInternal(String name) {
        return INTERNAL.contains(name);
    }

    /** Whether clients are barred from creating a topic of this name. */
    public static boolean isReserved(String name) {
        return name.equals(CLUSTER_METADATA) || isInternal(name);
    }

    private static Outcome<String> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_TOPIC_EXCEPTION, reason);
    }
}
