package io.millrace.cli.common;

import io.millrace.client.MillraceException;

/** Adds to a client's error message what a user of the scripts can do about the error. */
public final class Remedies {
    private Remedies() {}

    public static String explain(MillraceException failure) {
        String remedy = switch (failure.errorName()) {
            case "UNKNOWN_TOPIC_OR_PARTITION" -> " See kafka-topics.sh --list, or make it with --create.";
            case "NOT_ENOUGH_REPLICAS", "NOT_ENOUGH_REPLICAS_AFTER_APPEND" ->
                " See kafka-topics.sh --describe --under-min-isr-partitions.";
            case "LEADER_NOT_AVAILABLE" -> " See kafka-topics.sh --describe --unavailable-partitions.";
            case "SASL_AUTHENTICATION_FAILED", "SSL_HANDSHAKE_FAILED" ->
                " Check the client properties in --command-config.";
            case "TOPIC_AUTHORIZATION_FAILED",
                    "GROUP_AUTHORIZATION_FAILED",
                    "CLUSTER_AUTHORIZATION_FAILED",
                    "TRANSACTIONAL_ID_AUTHORIZATION_FAILED" -> " A super user can allow it with kafka-acls.sh.";
            default -> "";
        };
        return remedy.isEmpty() ? failure.getMessage() : CommandErrors.sentence(failure.getMessage()) + remedy;
    }
}
