package io.millrace.client.internal;

import static java.util.Objects.requireNonNullElse;

import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.client.MillraceException;
import io.millrace.security.HandshakeFailures;
import io.millrace.v1.Refusal;
import io.millrace.v1.Trailers;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Set;

/**
 * Why one attempt at a call failed.
 *
 * @param isRetriable whether another attempt may succeed, later or at another broker
 */
public record CallFailure(String errorName, String message, boolean isRetriable, boolean mayHaveTakenEffect) {
    private static final String SASL_FAILED = "SASL_AUTHENTICATION_FAILED";
    private static final String TLS_FAILED = "SSL_HANDSHAKE_FAILED";

    /** For refusals inside a stream, which have no gRPC status to say whether they are retriable. */
    private static final Set<String> RETRIABLE = Set.of(
            "LEADER_NOT_AVAILABLE",
            "NOT_LEADER_OR_FOLLOWER",
            "FENCED_LEADER_EPOCH",
            "UNKNOWN_LEADER_EPOCH",
            "OFFSET_NOT_AVAILABLE",
            "NOT_ENOUGH_REPLICAS",
            "KAFKA_STORAGE_ERROR",
            "UNKNOWN_TOPIC_OR_PARTITION",
            "UNKNOWN_TOPIC_ID",
            "NOT_COORDINATOR",
            "COORDINATOR_NOT_AVAILABLE",
            "COORDINATOR_LOAD_IN_PROGRESS",
            "CONCURRENT_TRANSACTIONS",
            "THROTTLING_QUOTA_EXCEEDED",
            MillraceException.TIMED_OUT,
            MillraceException.NO_ANSWER);

    /** Whether a call's final failure is a retriable error, on which it gave up only because time ran out. */
    public static boolean isRetriable(Throwable failure) {
        return RETRIABLE.contains(ClientFutures.errorNameOf(failure));
    }

    public static CallFailure of(Refusal refusal, boolean mayHaveTakenEffect) {
        return new CallFailure(
                refusal.getName(),
                refusal.getMessage(),
                mayHaveTakenEffect || RETRIABLE.contains(refusal.getName()),
                mayHaveTakenEffect);
    }

    public static CallFailure of(BrokerAddress broker, Status status, Metadata trailers) {
        String errorName = trailers.get(Trailers.ERROR);
        Status.Code code = status.getCode();
        String wrongLogin = HandshakeFailures.ofSasl(status.getCause());
        String wrongTls = HandshakeFailures.ofTls(status.getCause());
        if (wrongLogin != null) {
            return new CallFailure(SASL_FAILED, "Cannot authenticate to " + broker + ". " + wrongLogin, true, false);
        }
        if (wrongTls != null) {
            // A TLS alert may also end a connection that has carried requests.
            return new CallFailure(TLS_FAILED, "TLS with " + broker + " failed: " + wrongTls, true, true);
        }
        if (errorName == null) {
            boolean isFinal = code == Status.Code.UNIMPLEMENTED || code == Status.Code.RESOURCE_EXHAUSTED;
            return new CallFailure(
                    code == Status.Code.DEADLINE_EXCEEDED ? MillraceException.TIMED_OUT : MillraceException.NO_ANSWER,
                    "No answer from " + broker + ": " + causeOf(status),
                    !isFinal,
                    !isNeverSent(status));
        }
        boolean isUncertain = code == Status.Code.UNKNOWN || code == Status.Code.DEADLINE_EXCEEDED;
        boolean isRetriable =
                isUncertain || code == Status.Code.UNAVAILABLE || errorName.equals("THROTTLING_QUOTA_EXCEEDED");
        return new CallFailure(
                errorName, requireNonNullElse(status.getDescription(), errorName), isRetriable, isUncertain);
    }

    static CallFailure timeout(BrokerAddress broker) {
        return of(broker, Status.DEADLINE_EXCEEDED, new Metadata());
    }

    /** Whether a broker answered, as opposed to the connection failing. */
    public boolean isRefusal() {
        return !errorName.equals(MillraceException.NO_ANSWER) && !errorName.equals(MillraceException.TIMED_OUT);
    }

    /** Whether SASL or the TLS handshake failed, which only new settings can fix. */
    boolean isAuthenticationFailure() {
        return errorName.equals(SASL_FAILED) || errorName.equals(TLS_FAILED);
    }

    MillraceException toException() {
        return toException(mayHaveTakenEffect);
    }

    public MillraceException toException(boolean anyAttemptMayHaveTakenEffect) {
        return new MillraceException(errorName, message, anyAttemptMayHaveTakenEffect, null);
    }

    private static boolean isNeverSent(Status status) {
        return status.getCause() instanceof ConnectException
                || status.getCause() instanceof UnknownHostException
                || HandshakeFailures.ofUnavailableLogin(status.getCause()) != null;
    }

    private static String causeOf(Status status) {
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            return "timed out";
        }
        Throwable cause = status.getCause();
        while (cause != null && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof UnknownHostException) {
            return "unknown host";
        }
        String text = cause == null ? status.getDescription() : cause.getMessage();
        return text == null ? status.getCode().name() : text.lines().findFirst().orElse("");
    }
}
