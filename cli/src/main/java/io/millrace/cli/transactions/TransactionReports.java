package io.millrace.cli.transactions;

import io.millrace.cli.common.Table;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.ProducerDescription;
import io.millrace.v1.TransactionDescription;
import io.millrace.v1.TransactionState;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The tables of kafka-transactions.sh. The records' component names are the keys of --json, and must not change. */
final class TransactionReports {
    record Transaction(
            String transactionalId,
            int coordinatorId,
            long producerId,
            int producerEpoch,
            String state,
            int timeoutMs,
            @Nullable Long startTimeMs,
            List<TopicPartition> partitions) {
        static Transaction of(TransactionDescription found) {
            return new Transaction(
                    found.getProducer().getTransactionalId(),
                    found.getCoordinatorId(),
                    found.getProducer().getId(),
                    found.getProducer().getEpoch(),
                    label(found.getState()),
                    found.getTimeoutMs(),
                    found.hasStartTimeMs() ? found.getStartTimeMs() : null,
                    OffsetMessages.partitionsOf(found.getPartitionsList()));
        }
    }

    /** A producer's state in one partition. */
    record PartitionProducer(
            String topic,
            int partition,
            long producerId,
            int producerEpoch,
            @Nullable Integer coordinatorEpoch,
            @Nullable Integer lastSequence,
            @Nullable Long lastTimestampMs,
            @Nullable Long transactionStartOffset) {
        static PartitionProducer of(TopicPartition name, ProducerDescription found) {
            return new PartitionProducer(
                    name.topic(),
                    name.partition(),
                    found.getId(),
                    found.getEpoch(),
                    found.hasCoordinatorEpoch() ? found.getCoordinatorEpoch() : null,
                    found.hasLastSequence() ? found.getLastSequence() : null,
                    found.hasLastTimestampMs() ? found.getLastTimestampMs() : null,
                    found.hasTransactionStartOffset() ? found.getTransactionStartOffset() : null);
        }

        TopicPartition topicPartition() {
            return new TopicPartition(topic, partition);
        }

        long idleMs(long nowMs) {
            return lastTimestampMs == null ? nowMs : Math.max(0, nowMs - lastTimestampMs);
        }
    }

    private TransactionReports() {}

    static String list(List<Transaction> transactions) {
        var table = Table.tabbed("TransactionalId", "Coordinator", "ProducerId", "TransactionState");
        transactions.forEach(each ->
                table.row(OneLine.of(each.transactionalId()), each.coordinatorId(), each.producerId(), each.state()));
        return table.text();
    }

    static String describe(Transaction one, long nowMs) {
        Long startMs = one.startTimeMs();
        return Table.tabbed(
                        "CoordinatorId",
                        "TransactionalId",
                        "ProducerId",
                        "ProducerEpoch",
                        "TransactionState",
                        "TransactionTimeoutMs",
                        "CurrentTransactionStartTimeMs",
                        "TransactionDurationMs",
                        "TopicPartitions")
                .row(
                        one.coordinatorId(),
                        OneLine.of(one.transactionalId()),
                        one.producerId(),
                        one.producerEpoch(),
                        one.state(),
                        one.timeoutMs(),
                        orNone(startMs),
                        orNone(startMs == null ? null : nowMs - startMs),
                        one.partitions().stream().map(TopicPartition::toString).collect(Collectors.joining(",")))
                .text();
    }

    static String producers(List<PartitionProducer> producers) {
        var table = Table.tabbed(
                "ProducerId",
                "ProducerEpoch",
                "LatestCoordinatorEpoch",
                "LastSequence",
                "LastTimestamp",
                "CurrentTransactionStartOffset");
        producers.forEach(each -> table.row(
                each.producerId(),
                each.producerEpoch(),
                orMinusOne(each.coordinatorEpoch()),
                orMinusOne(each.lastSequence()),
                orMinusOne(each.lastTimestampMs()),
                orNone(each.transactionStartOffset())));
        return table.text();
    }

    static String hanging(List<PartitionProducer> producers, long nowMs) {
        var table = Table.tabbed(
                "Topic",
                "Partition",
                "ProducerId",
                "ProducerEpoch",
                "CoordinatorEpoch",
                "StartOffset",
                "LastTimestamp",
                "Duration(min)");
        producers.forEach(each -> table.row(
                each.topic(),
                each.partition(),
                each.producerId(),
                each.producerEpoch(),
                orMinusOne(each.coordinatorEpoch()),
                each.transactionStartOffset(),
                orMinusOne(each.lastTimestampMs()),
                Duration.ofMillis(each.idleMs(nowMs)).toMinutes()));
        return table.text();
    }

    private static String label(TransactionState state) {
        return switch (state) {
            case TRANSACTION_STATE_EMPTY -> "Empty";
            case TRANSACTION_STATE_ONGOING -> "Ongoing";
            case TRANSACTION_STATE_PREPARE_COMMIT -> "PrepareCommit";
            case TRANSACTION_STATE_PREPARE_ABORT -> "PrepareAbort";
            case TRANSACTION_STATE_COMPLETE_COMMIT -> "CompleteCommit";
            case TRANSACTION_STATE_COMPLETE_ABORT -> "CompleteAbort";
            case TRANSACTION_STATE_UNSPECIFIED, UNRECOGNIZED -> "Unknown";
        };
    }

    private static Object orNone(@Nullable Number number) {
        return number == null ? "None" : number;
    }

    private static Object orMinusOne(@Nullable Number number) {
        return number == null ? "-1" : number;
    }
}
