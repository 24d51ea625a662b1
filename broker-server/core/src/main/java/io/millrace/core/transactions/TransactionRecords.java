package io.millrace.core.transactions;

import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredTransaction;
import java.nio.ByteBuffer;

/** The records of {@code __transaction_state}: one key for each transactional id. */
final class TransactionRecords {
    /** Far from Kafka's key types, so that its tools pass these records over. */
    private static final short KEY_TYPE = 1000;

    private TransactionRecords() {}

    static Entry of(Transaction transaction) {
        return new Entry(
                key(transaction.id()),
                Stored.value(StoredTransaction.newBuilder()
                        .setState(StoredTransaction.State.valueOf(
                                transaction.state().name()))
                        .setProducer(transaction.producer().toProto())
                        .setPrevious(transaction.previous().toProto())
                        .setMarked(transaction.marked().toProto())
                        .setTimeoutMs(transaction.timeoutMs())
                        .setStartMs(transaction.startMs())
                        .setUpdateMs(transaction.updateMs())
                        .addAllPartitions(Stored.byTopic(transaction.partitions()))
                        .build()));
    }

    static byte[] key(String id) {
        return new Fields().int16(KEY_TYPE).text(id).toArray();
    }

    static String idIn(byte[] key) {
        ByteBuffer in = ByteBuffer.wrap(key);
        Stored.requireKnown("key type", in.getShort(), KEY_TYPE);
        return Fields.string(in);
    }

    static Transaction read(String id, byte[] value) {
        StoredTransaction stored = Stored.parse(value, StoredTransaction.parser());
        return new Transaction(
                id,
                TransactionState.valueOf(stored.getState().name()),
                Producer.of(stored.getProducer()),
                Producer.of(stored.getPrevious()),
                Producer.of(stored.getMarked()),
                stored.getTimeoutMs(),
                stored.getStartMs(),
                stored.getUpdateMs(),
                Stored.partitions(stored.getPartitionsList()));
    }
}
