package io.millrace.records;

import java.util.BitSet;
import java.util.Map;

/** A batch is malformed or breaks a rule. The message is fit to show to its producer. */
public final class InvalidBatchException extends RuntimeException {
    private final BatchFault fault;

    private final transient Map<String, BitSet> invalidRecords;

    public InvalidBatchException(BatchFault fault, String message) {
        this(fault, message, Map.of());
    }

    InvalidBatchException(BatchFault fault, String message, Map<String, BitSet> invalidRecords) {
        super(message);
        this.fault = fault;
        this.invalidRecords = invalidRecords;
    }

    InvalidBatchException(BatchFault fault, String message, Throwable cause) {
        super(message + ": " + cause.getMessage(), cause);
        this.fault = fault;
        this.invalidRecords = Map.of();
    }

    static InvalidBatchException invalid(String message) {
        return new InvalidBatchException(BatchFault.INVALID_RECORD, message);
    }

    static InvalidBatchException tooLarge(String what, long limitBytes) {
        return new InvalidBatchException(
                BatchFault.TOO_LARGE, what + " is larger than the limit of " + limitBytes + " bytes");
    }

    /** The indexes of the records at fault, by a reason that completes "Record 3 ...". Empty if the whole batch is. */
    public Map<String, BitSet> invalidRecords() {
        return invalidRecords;
    }

    public BatchFault fault() {
        return fault;
    }
}
