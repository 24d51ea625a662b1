package io.millrace.client;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A broker's refusal, a time-out or a connection failure. The message is one line, suitable for users. */
public class MillraceException extends RuntimeException {
    /** The error name for a time-out without any error from a broker. */
    public static final String TIMED_OUT = "REQUEST_TIMED_OUT";

    /** The error name when no broker could be reached, or a connection broke. */
    public static final String NO_ANSWER = "NETWORK_EXCEPTION";

    /** The error name when the client was closed, or the thread interrupted, before the call completed. */
    public static final String ABANDONED = "ABANDONED";

    private final String errorName;
    private final boolean mayHaveTakenEffect;

    public MillraceException(String errorName, String message) {
        this(errorName, message, false, null);
    }

    public MillraceException(String errorName, String message, boolean mayHaveTakenEffect, @Nullable Throwable cause) {
        super(message, cause);
        this.errorName = errorName;
        this.mayHaveTakenEffect = mayHaveTakenEffect;
    }

    /** Kafka's name for the error, such as {@code TOPIC_ALREADY_EXISTS}, or one of the constants here. */
    public final String errorName() {
        return errorName;
    }

    /** If this is false, the record was not written, or the change was not made. */
    public final boolean mayHaveTakenEffect() {
        return mayHaveTakenEffect;
    }

    @Override
    public final String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
