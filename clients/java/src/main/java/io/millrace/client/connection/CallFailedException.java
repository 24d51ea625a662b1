package io.millrace.client.connection;

import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.v1.Trailers;
import java.nio.channels.UnresolvedAddressException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A call that a broker refused, or that got no answer. The message is one line, fit to show. */
public final class CallFailedException extends RuntimeException {
    private final Status.Code code;
    private final @Nullable String errorName;

    private CallFailedException(String message, Status.Code code, @Nullable String errorName) {
        super(message);
        this.code = code;
        this.errorName = errorName;
    }

    static CallFailedException of(BrokerAddress broker, Status status, @Nullable Metadata trailers) {
        String errorName = trailers == null ? null : trailers.get(Trailers.ERROR);
        String message = errorName == null
                ? "No answer from " + broker + ": " + causeOf(status)
                : Objects.requireNonNullElse(status.getDescription(), errorName);
        return new CallFailedException(message, status.getCode(), errorName);
    }

    CallFailedException withAdvice(String advice) {
        return new CallFailedException(getMessage() + ". " + advice, code, errorName);
    }

    public Status.Code code() {
        return code;
    }

    /** Whether a broker answered, as opposed to the connection failing. */
    public boolean isRefusal() {
        return errorName != null;
    }

    /** Whether the same call may fare better later, or at another broker. */
    public boolean isPassing() {
        return switch (code) {
            case UNAVAILABLE, DEADLINE_EXCEEDED, UNKNOWN -> true;
            case RESOURCE_EXHAUSTED -> isRefusal();
            case CANCELLED, INTERNAL -> !isRefusal();
            default -> false;
        };
    }

    boolean hadNoEffect() {
        return isRefusal() && code != Status.Code.UNKNOWN && code != Status.Code.DEADLINE_EXCEEDED;
    }

    private static String causeOf(Status status) {
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            return "timed out";
        }
        Throwable cause = status.getCause();
        while (cause != null && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof UnresolvedAddressException) {
            return "unknown host";
        }
        String text = cause == null ? status.getDescription() : cause.getMessage();
        return text == null ? status.getCode().name() : text.lines().findFirst().orElse("");
    }
}
