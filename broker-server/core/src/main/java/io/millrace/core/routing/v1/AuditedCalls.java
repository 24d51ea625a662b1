package io.millrace.core.routing.v1;

import io.millrace.common.ErrorCode;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.call.RefusedException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Audits gRPC calls, whose refusals are exceptions. The broker that the client called writes the line, not the one that it forwards to. */
public final class AuditedCalls {
    private AuditedCalls() {}

    public static <R> CompletableFuture<R> record(AuditEvent event, CompletableFuture<R> response) {
        // A copy, since cancelling the stage that logs would keep it from running.
        return response.whenComplete(
                        (value, failure) -> event.record(failure == null ? ErrorCode.NONE : errorOf(failure)))
                .copy();
    }

    private static ErrorCode errorOf(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (cause instanceof RefusedException refusal) {
            return refusal.error();
        }
        // The caller has gone, and the forwarded request may still take effect.
        return cause instanceof CancellationException ? ErrorCode.REQUEST_TIMED_OUT : ErrorCode.UNKNOWN_SERVER_ERROR;
    }
}
