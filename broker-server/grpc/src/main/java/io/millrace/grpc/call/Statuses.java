package io.millrace.grpc.call;

import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.call.RefusedException;
import io.millrace.core.routing.v1.RefusalMessages;
import io.millrace.v1.Refusal;
import io.millrace.v1.Trailers;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the core's refusals into gRPC's terms. */
public final class Statuses {
    private static final Logger LOG = LoggerFactory.getLogger(Statuses.class);

    private Statuses() {}

    public static StatusRuntimeException status(ErrorCode error, String message) {
        return describe(statusOf(ErrorKind.of(error)), error, message);
    }

    /** The status that ends a call whose work has thrown. Anything but a refusal is a bug, whose details are for the log. */
    static StatusRuntimeException of(Throwable thrown) {
        Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        if (failure instanceof StatusRuntimeException status) {
            return status;
        }
        if (failure instanceof RefusedException refused) {
            return describe(statusOf(refused), refused.error(), refused.reason());
        }
        LOG.error("A gRPC call failed", thrown);
        return status(ErrorCode.UNKNOWN_SERVER_ERROR, "The broker failed; its log says why");
    }

    public static Metadata trailers(String errorName) {
        var trailers = new Metadata();
        trailers.put(Trailers.ERROR, errorName);
        return trailers;
    }

    private static StatusRuntimeException describe(Status status, ErrorCode error, String message) {
        Refusal refusal = RefusalMessages.of(Outcome.refused(error, message));
        return status.withDescription(refusal.getMessage()).asRuntimeException(trailers(refusal.getName()));
    }

    private static Status statusOf(RefusedException refused) {
        return switch (refused.effect()) {
            case BY_ERROR_CODE -> statusOf(ErrorKind.of(refused.error()));
            case PARTIAL -> Status.UNKNOWN;
            case DATA_LOSS -> Status.DATA_LOSS;
        };
    }

    /** Clients and proxies repeat a call that was UNAVAILABLE, so that is only for calls that are safe to repeat. */
    private static Status statusOf(ErrorKind kind) {
        return switch (kind) {
            case INVALID -> Status.INVALID_ARGUMENT;
            case NOT_FOUND -> Status.NOT_FOUND;
            case ALREADY_EXISTS -> Status.ALREADY_EXISTS;
            case OUT_OF_RANGE -> Status.OUT_OF_RANGE;
            case FAILED_PRECONDITION -> Status.FAILED_PRECONDITION;
            case ABORTED -> Status.ABORTED;
            case UNAUTHENTICATED -> Status.UNAUTHENTICATED;
            case NOT_AUTHORIZED -> Status.PERMISSION_DENIED;
            case RESOURCE_EXHAUSTED -> Status.RESOURCE_EXHAUSTED;
            case UNAVAILABLE -> Status.UNAVAILABLE;
            case TIMED_OUT -> Status.DEADLINE_EXCEEDED;
            case UNKNOWN -> Status.UNKNOWN;
        };
    }
}
