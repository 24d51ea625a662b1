package io.millrace.replication;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RestoreState;
import io.millrace.records.RecordBatch;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.producer.SequenceVerdict;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which batches a leader refuses, and with which errors. */
final class WriteRules {
    /**
     * A coordinator cannot split a refused batch, so in these topics a batch above {@code segment.bytes} gets a segment
     * of its own.
     */
    private static final Set<String> COORDINATOR_TOPICS = Set.of("__consumer_offsets", "__transaction_state");

    private WriteRules() {}

    static @Nullable Outcome<Appended> refusal(
            EpochContext context, Partition state, Write write, SequenceVerdict verdict) {
        TopicPartition name = context.name();
        RecordBatch batch = write.batch();
        if (context.image().remote().restore().isRestoring(context.topicId()) && !batch.isControl()) {
            return RestoreState.refusal(name.topic());
        }
        if (context.image().links().awaitsPromotion(context.topicId())) {
            return Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "Only its link writes to " + name + ".");
        }
        if (write.acks() == Acks.ALL && state.isUnderMinIsr()) {
            return Outcome.refused(
                    ErrorCode.NOT_ENOUGH_REPLICAS,
                    name + " has " + state.isr().size() + " replica(s) in sync, and needs " + state.minIsr() + ".");
        }
        int segmentBytes = context.log().settings().segmentBytes();
        if (batch.sizeInBytes() > segmentBytes && !batch.isControl() && !COORDINATOR_TOPICS.contains(name.topic())) {
            return Outcome.refused(
                    ErrorCode.RECORD_LIST_TOO_LARGE, "The batch is larger than segment.bytes, " + segmentBytes + ".");
        }
        return switch (verdict.kind()) {
            case ACCEPT, DUPLICATE -> null;
            case UNKNOWN_PRODUCER -> write.acceptsUnknownProducer().getAsBoolean() ? null : outOfOrder(name, batch);
            case OUT_OF_ORDER -> outOfOrder(name, batch);
            case MAY_BE_EVICTED ->
                Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        name
                                + " has had more producers than the broker can remember, and cannot tell whether it has stored sequence "
                                + batch.baseSequence() + " of producer " + batch.producerId() + " already.");
            case AWAITS_REPAIR ->
                Outcome.refused(
                        ErrorCode.KAFKA_STORAGE_ERROR,
                        name + " cannot check sequence numbers until a damaged batch is repaired.");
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
                Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        name + " or its broker has as many open transactions as it allows.");
        };
    }

    private static Outcome<Appended> outOfOrder(TopicPartition name, RecordBatch batch) {
        return Outcome.refused(
                ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
                "Sequence " + batch.baseSequence() + " of producer " + batch.producerId() + " is not the next in "
                        + name + ".");
    }
}
