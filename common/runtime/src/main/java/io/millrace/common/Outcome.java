package io.millrace.common;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value, or the reason why there is none. Refusals are expected, so they are returned and not thrown. */
public final class Outcome<T> {
    private final @Nullable T value;
    private final ErrorCode error;
    private final String message;
    private final RecordErrors recordErrors;

    private Outcome(@Nullable T value, ErrorCode error, String message, RecordErrors recordErrors) {
        this.recordErrors = recordErrors;
        this.value = value;
        this.error = error;
        this.message = message;
    }

    public static <T> Outcome<T> ok(T value) {
        return new Outcome<>(value, ErrorCode.NONE, "", RecordErrors.NONE);
    }

    public static <T> Outcome<T> refused(ErrorCode error, String message) {
        return refused(error, message, RecordErrors.NONE);
    }

    public static <T> Outcome<T> refused(ErrorCode error, String message, RecordErrors recordErrors) {
        return new Outcome<>(null, error, message, recordErrors);
    }

    public boolean isOk() {
        return value != null;
    }

    public T value() {
        if (value == null) {
            throw new IllegalStateException("No value: " + this);
        }
        return value;
    }

    public T orElse(T fallback) {
        return value == null ? fallback : value;
    }

    public ErrorCode error() {
        return error;
    }

    /** A sentence for the user; empty on success. */
    public String message() {
        return message;
    }

    /** Empty unless a batch was refused for what some of its records hold. */
    public RecordErrors recordErrors() {
        return recordErrors;
    }

    /** This refusal, where a value of another type was expected. */
    public <U> Outcome<U> refusal() {
        return refused(error, message, recordErrors);
    }

    public <U> Outcome<U> map(Function<T, U> mapper) {
        return value == null ? refusal() : ok(mapper.apply(value));
    }

    public <U> Outcome<U> flatMap(Function<T, Outcome<U>> mapper) {
        return value == null ? refusal() : mapper.apply(value);
    }

    /** Starts the work unless this is a refusal. */
    public <U> CompletableFuture<Outcome<U>> then(Supplier<CompletableFuture<Outcome<U>>> work) {
        return value == null ? CompletableFuture.completedFuture(refusal()) : work.get();
    }

    /** This refusal, or else the other outcome. */
    public <U> Outcome<U> and(Outcome<U> other) {
        return value == null ? refusal() : other;
    }

    @Override
    public String toString() {
        return value == null ? error + ": " + message : value.toString();
    }
}
