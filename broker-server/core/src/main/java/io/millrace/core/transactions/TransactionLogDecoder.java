package io.millrace.core.transactions;

import io.millrace.core.coordinator.Decoded;
import io.millrace.core.coordinator.Decoded.Data;
import io.millrace.core.coordinator.Stored;
import org.jspecify.annotations.Nullable;

/** Shows the records of {@code __transaction_state}, as the coordinator's own reader understands them. */
public final class TransactionLogDecoder {
    private TransactionLogDecoder() {}

    /** Other bytes throw {@link IllegalArgumentException} or {@link java.nio.BufferUnderflowException}. */
    public static Decoded decode(byte[] key, byte @Nullable [] value) {
        Decoded probe = Decoded.ofProbe(key);
        if (probe != null) {
            return probe;
        }
        String id = TransactionRecords.idIn(key);
        return Decoded.of(
                key, new Data().with("transactionalId", id), value, bytes -> data(TransactionRecords.read(id, bytes)));
    }

    private static Data data(Transaction transaction) {
        return new Data()
                .with("producerId", transaction.producer().id())
                .with("previousProducerId", transaction.previous().id())
                .with("producerEpoch", transaction.producer().epoch())
                .with("transactionTimeoutMs", transaction.timeoutMs())
                .with("transactionStatus", transaction.state().label())
                .with("transactionPartitions", Decoded.plain(Stored.byTopic(transaction.partitions())))
                .with("transactionLastUpdateTimestampMs", transaction.updateMs())
                .with("transactionStartTimestampMs", transaction.startMs());
    }
}
