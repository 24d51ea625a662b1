package io.millrace.core.call;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;

/** A refusal that ends a whole call. It is expected, so it has no stack trace. */
public final class RefusedException extends RuntimeException {
    /** What the caller must know besides the error code. */
    public enum Effect {
        /** The error code says it all. */
        BY_ERROR_CODE,
        /** A part of the request took effect, so the caller must not simply send it again. */
        PARTIAL,
        /** Stored records cannot be read. */
        DATA_LOSS
    }

    private final ErrorCode error;
    private final String reason;
    private final Effect effect;

    public RefusedException(ErrorCode error, String reason) {
        this(error, reason, Effect.BY_ERROR_CODE);
    }

    public RefusedException(ErrorCode error, String reason, Effect effect) {
        super(error + ": " + reason, null, false, false);
        this.error = error;
        this.reason = reason;
        this.effect = effect;
    }

    public static RefusedException of(Outcome<?> refusal) {
        return new RefusedException(refusal.error(), refusal.message());
    }

    /** For a call that the budget of {@link ClientMemory} cannot hold. */
    public static RefusedException noRoomFor(String what, long bytes) {
        return new RefusedException(
                ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                what + " needs " + bytes + " bytes, more than this broker has left for clients");
    }

    public static <T> T valueOrThrow(Outcome<T> outcome) {
        if (!outcome.isOk()) {
            throw of(outcome);
        }
        return outcome.value();
    }

    /** Ends the call unless the check has passed. */
    public static void demand(Outcome<Done> check) {
        valueOrThrow(check);
    }

    /** Ends the call with {@code INVALID_REQUEST} unless the condition holds. */
    public static void require(boolean condition, String reason) {
        if (!condition) {
            throw new RefusedException(ErrorCode.INVALID_REQUEST, reason);
        }
    }

    public ErrorCode error() {
        return error;
    }

    public String reason() {
        return reason;
    }

    public Effect effect() {
        return effect;
    }
}
