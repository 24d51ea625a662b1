package io.millrace.records;

/** A batch is malformed or breaks a rule. The message is fit to show to its producer. */
public final class InvalidBatchException extends RuntimeException {
    private final BatchFault fault;

    public InvalidBatchException(BatchFault fault, String message) {
        super(message);
        this.fault = fault;
    }

    InvalidBatchException(BatchFault fault, String message, Throwable cause) {
        super(message + ": " + cause.getMessage(), cause);
        this.fault = fault;
    }

    static InvalidBatchException invalid(String message) {
        return new InvalidBatchException(BatchFault.INVALID_RECORD, message);
    }

    static InvalidBatchException tooLarge(String what, long limitBytes) {
        return new InvalidBatchException(
                BatchFault.TOO_LARGE, what + " is larger than the limit of " + limitBytes + " bytes");
    }

    public BatchFault fault() {
        return fault;
    }
}
