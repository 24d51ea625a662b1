package io.millrace.core.audit;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.logging.LogFields;
import io.millrace.core.logging.RequestSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * An attempt to change one resource, which one of the {@code record} methods logs with its outcome. Wrap the whole
 * operation, checks included. Only the error's name is logged, since its message may quote a secret value.
 */
public final class AuditEvent {
    private static final String SUCCESS = "SUCCESS";

    private final RequestSource source;
    private final String operation;
    private final String resourceType;
    private String resource;
    private Consumer<LogFields> details = line -> {};
    private boolean isSkipped;
    private boolean isCommit;

    public AuditEvent(RequestSource source, String operation, String resourceType, String resource) {
        this.source = source;
        this.operation = operation;
        this.resourceType = resourceType;
        this.resource = resource;
    }

    /** An offset commit that names no member: see {@link AuditLog#admitCommit}. */
    AuditEvent asCommit() {
        isCommit = true;
        return this;
    }

    /** Adds fields, which must hold no secret. {@code more} runs only if the line is written. */
    public AuditEvent with(Consumer<LogFields> more) {
        details = details.andThen(more);
        return this;
    }

    /** For a resource whose name is known only from the result. */
    public AuditEvent named(String name) {
        resource = name;
        return this;
    }

    /** Nothing is logged for a request that only validates. */
    public AuditEvent unless(boolean validateOnly) {
        isSkipped = validateOnly;
        return this;
    }

    /** Returns the same result, once the line has been written. */
    public <T> CompletableFuture<Outcome<T>> record(CompletableFuture<Outcome<T>> result) {
        return record(result, value -> record(ErrorCode.NONE));
    }

    /** The same, but on success {@code onValue} does the recording, with what it learns from the value. */
    public <T> CompletableFuture<Outcome<T>> record(CompletableFuture<Outcome<T>> result, Consumer<T> onValue) {
        return after(result, outcome -> {
            if (outcome.isOk()) {
                onValue.accept(outcome.value());
            } else {
                record(outcome.error());
            }
        });
    }

    /** For an operation that has a line for each of its parts. An exception counts as {@code UNKNOWN_SERVER_ERROR}. */
    public static <T> CompletableFuture<Outcome<T>> after(
            CompletableFuture<Outcome<T>> result, Consumer<Outcome<T>> recorder) {
        // A copy, since cancelling the stage that logs would keep it from running.
        return result.whenComplete((outcome, failure) -> recorder.accept(
                        failure == null ? outcome : Outcome.refused(ErrorCode.UNKNOWN_SERVER_ERROR, "")))
                .copy();
    }

    public void record(ErrorCode error) {
        write(nameOf(error), error);
    }

    /**
     * For a change of many partitions, each with its own outcome. They share one line, which lists as many as fit, the
     * changed ones first.
     */
    public <T> void recordPartitions(
            Collection<T> partitions, Function<T, ErrorCode> errorOf, BiConsumer<T, LogFields> writer) {
        List<T> ordered = new ArrayList<>(partitions);
        ordered.sort(Comparator.comparing(each -> !AuditLog.mayHaveChanged(errorOf.apply(each))));
        long failed = ordered.stream()
                .filter(each -> errorOf.apply(each) != ErrorCode.NONE)
                .count();
        details = details.andThen(line -> line.add("count", ordered.size())
                .add("failed", failed)
                .addList(
                        "partitions",
                        ordered,
                        writer.andThen((each, item) -> item.add("outcome", nameOf(errorOf.apply(each))))));
        if (failed > 0 && failed < ordered.size()) {
            write("PARTIAL", ErrorCode.NONE);
        } else {
            record(failed == 0 ? ErrorCode.NONE : errorOf.apply(ordered.get(0)));
        }
    }

    private void write(String outcome, ErrorCode error) {
        if (isSkipped || !AuditLog.isOn()) {
            return;
        }
        var header = new ChangeHeader(source, operation, resourceType, outcome);
        if (!AuditLog.mayHaveChanged(error)) {
            AuditLog.failed(header, error, resource, details);
        } else if (!isCommit || AuditLog.admitCommit(source, resource)) {
            AuditLog.changed(header, resource, details);
        }
    }

    private static String nameOf(ErrorCode error) {
        return error == ErrorCode.NONE ? SUCCESS : error.name();
    }
}
