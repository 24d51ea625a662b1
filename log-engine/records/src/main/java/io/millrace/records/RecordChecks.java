package io.millrace.records;

import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks each record of one batch against its topic's rules, and remembers every record that fails (KIP-467). */
final class RecordChecks {
    private enum Problem {
        TOO_LARGE,
        WRONG_OFFSET,
        NO_KEY,
        TOO_OLD,
        TOO_FAR_AHEAD
    }

    private final BatchRules rules;
    private final boolean isCompressed;
    private final long nowMs;

    /** Null for a valid batch, which so allocates nothing. */
    private @Nullable Map<Problem, BitSet> failed;

    private String firstFailure = "";
    private long lastFailedOffsetDelta;
    private int lastFailedBytes;

    RecordChecks(BatchRules rules, boolean isCompressed, long nowMs) {
        this.isCompressed = isCompressed;
        this.rules = rules;
        this.nowMs = nowMs;
    }

    /**
     * Throws at once for a record that is too large, so that it is not decompressed. Likewise for a wrong offset delta:
     * identical records compress to almost nothing, so the size of the batch would not bound their number.
     */
    void check(int index, RecordCursor record) {
        Problem problem = problemOf(index, record);
        if (problem == null) {
            return;
        }
        lastFailedOffsetDelta = record.offset();
        lastFailedBytes = record.sizeInBytes();
        if (failed == null) {
            failed = new EnumMap<>(Problem.class);
            firstFailure = "Record " + index + " " + reasonFor(problem);
        }
        failed.computeIfAbsent(problem, first -> new BitSet()).set(index);
        if (problem == Problem.TOO_LARGE || problem == Problem.WRONG_OFFSET) {
            throwIfAnyFailed();
        }
    }

    /** As in Kafka, one invalid timestamp makes that the fault of the whole batch. */
    void throwIfAnyFailed() {
        if (failed != null) {
            var byReason = new HashMap<String, BitSet>();
            failed.forEach((problem, indexes) -> byReason.put(reasonFor(problem), indexes));
            boolean isTimestamp = failed.containsKey(Problem.TOO_OLD) || failed.containsKey(Problem.TOO_FAR_AHEAD);
            throw new InvalidBatchException(
                    isTimestamp ? BatchFault.INVALID_TIMESTAMP : BatchFault.INVALID_RECORD, firstFailure, byReason);
        }
    }

    private @Nullable Problem problemOf(int index, RecordCursor record) {
        if (isCompressed && record.sizeInBytes() > rules.maxDecompressedRecordBytes()) {
            return Problem.TOO_LARGE;
        }
        if (record.offset() != index) {
            return Problem.WRONG_OFFSET;
        }
        if (rules.keyRequired() && !record.hasKey()) {
            return Problem.NO_KEY;
        }
        long timestamp = record.timestamp();
        if (rules.timestampType() == TimestampType.LOG_APPEND_TIME || timestamp == RecordBatch.NO_TIMESTAMP) {
            return null;
        }
        // Unsigned, because the distance between two longs may not fit a long.
        if (timestamp > nowMs) {
            return Long.compareUnsigned(timestamp - nowMs, rules.maxAheadMs()) > 0 ? Problem.TOO_FAR_AHEAD : null;
        }
        return Long.compareUnsigned(nowMs - timestamp, rules.maxAgeMs()) > 0 ? Problem.TOO_OLD : null;
    }

    private String reasonFor(Problem problem) {
        return switch (problem) {
            case TOO_LARGE ->
                "has " + lastFailedBytes + " bytes when decompressed, and max.decompressed.message.bytes is "
                        + rules.maxDecompressedRecordBytes();
            case WRONG_OFFSET -> "has offset delta " + lastFailedOffsetDelta;
            case NO_KEY -> "has no key, which a compacted topic requires";
            case TOO_OLD -> "has a timestamp more than " + rules.maxAgeMs() + " ms behind the broker's clock";
            case TOO_FAR_AHEAD -> "has a timestamp more than " + rules.maxAheadMs() + " ms ahead of the broker's clock";
        };
    }
}
