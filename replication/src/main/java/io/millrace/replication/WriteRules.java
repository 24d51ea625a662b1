package io.millrace.replication;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict;
import io.millrace.storage.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Which batches a leader turns down, and what it tells their producers. */
final class WriteRules {
    private WriteRules() {}

    static @Nullable Outcome<Appended> refusal(Term term, Partition state, Write write, SequenceVerdict verdict) {
        TopicPartition name = term.name();
        RecordBatch batch = write.batch();
        if (write.acks() == Acks.ALL && state.isUnderMinIsr()) {
            return Outcome.refused(
                    ErrorCode.NOT_ENOUGH_REPLICAS,
                    name + " has " + state.isr().size() + " replica(s) in sync, and needs " + state.minIsr() + ".");
        }
        int segmentBytes = term.log().settings().segmentBytes();
        if (batch.sizeInBytes() > segmentBytes && !batch.isControl()) {
            return Outcome.refused(
                    ErrorCode.RECORD_LIST_TOO_LARGE, "The batch is larger than segment.bytes, " + segmentBytes + ".");
        }
        return switch (verdict.kind()) {
            case ACCEPT, DUPLICATE -> null;
            case UNKNOWN_PRODUCER -> write.mayStartMidway().getAsBoolean() ? null : outOfOrder(name, batch);
            case OUT_OF_ORDER -> outOfOrder(name, batch);
            case STALE_EPOCH ->
                Outcome.refused(
                        ErrorCode.INVALID_PRODUCER_EPOCH,
                        "Producer " + batch.producerId() + " has a later epoch than " + batch.producerEpoch() + ".");
            case STALE_COORDINATOR ->
                Outcome.refused(
                        ErrorCode.TRANSACTION_COORDINATOR_FENCED,
                        "A later coordinator has written to " + name + " for producer " + batch.producerId() + ".");
            case OUTSIDE_TRANSACTION ->
                Outcome.refused(
                        ErrorCode.INVALID_TXN_STATE,
                        "Producer " + batch.producerId() + " has a transaction open in " + name
                                + ", and the batch is not transactional.");
            case TOO_MANY_TRANSACTIONS ->
                Outcome.refused(ErrorCode.POLICY_VIOLATION, name + " has as many open transactions as it allows.");
        };
    }

    private static Outcome<Appended> outOfOrder(TopicPartition name, RecordBatch batch) {
        return Outcome.refused(
                ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
                "Sequence " + batch.baseSequence() + " of producer " + batch.producerId() + " is not the next in "
                        + name + ".");
    }
}
