package io.millrace.cli.common;

import io.millrace.client.MillraceException;

/** Adds to the failures of the clients what a user of the scripts can do about them. */
public final class Mends {
    private Mends() {}

    public static String explain(MillraceException failure) {
        String mend = switch (failure.errorName()) {
            case "UNKNOWN_TOPIC_OR_PARTITION" -> " See kafka-topics.sh --list, or make it with --create.";
            case "NOT_ENOUGH_REPLICAS", "NOT_ENOUGH_REPLICAS_AFTER_APPEND" ->
                " See kafka-topics.sh --describe --under-min-isr-partitions.";
            case "LEADER_NOT_AVAILABLE" -> " See kafka-topics.sh --describe --unavailable-partitions.";
            default -> "";
        };
        return mend.isEmpty() ? failure.getMessage() : Failures.sentence(failure.getMessage()) + mend;
    }
}
