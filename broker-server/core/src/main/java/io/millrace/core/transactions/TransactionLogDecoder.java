package io.millrace.core.transactions;

import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import org.jspecify.annotations.Nullable;

/** Shows the records of {@code __transaction_state} to tools, using the coordinator's own parser. */
public final class TransactionLogDecoder {
    private TransactionLogDecoder() {}

    /** A malformed record throws {@link IllegalArgumentException} or {@link java.nio.BufferUnderflowException}. */
    public static DecodedRecord decode(byte[] key, byte @Nullable [] value) {
        DecodedRecord probe = DecodedRecord.ofProbe(key);
        if (probe != null) {
            return probe;
        }
        String id = TransactionRecords.idIn(key);
        return DecodedRecord.of(
                key, new Data().with("transactionalId", id), value, bytes -> data(TransactionRecords.read(id, bytes)));
    }

    private static Data data(TransactionMetadata transaction) {
        return new Data()
                .with("producerId", transaction.producer().id())
                .with("previousProducerId", transaction.previous().id())
                .with("producerEpoch", transaction.producer().epoch())
                .with("transactionTimeoutMs", transaction.timeoutMs())
                .with("transactionStatus", transaction.state().label())
                .with("transactionPartitions", DecodedRecord.plain(ProtoValues.byTopic(transaction.partitions())))
                .with("transactionLastUpdateTimestampMs", transaction.updateMs())
                .with("transactionStartTimestampMs", transaction.startMs());
    }
}
