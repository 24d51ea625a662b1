package io.millrace.core.transactions;

import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.proto.StoredTransaction;
import java.nio.ByteBuffer;

/** The records of {@code __transaction_state}: one key for each transactional id. */
final class TransactionRecords {
    /** Far from Kafka's key types, so that Kafka's tools skip these records. */
    private static final short KEY_TYPE = 1000;

    private TransactionRecords() {}

    static CoordinatorRecord of(TransactionMetadata transaction) {
        return new CoordinatorRecord(
                key(transaction.id()),
                ProtoValues.value(StoredTransaction.newBuilder()
                        .setState(StoredTransaction.State.valueOf(
                                transaction.state().name()))
                        .setProducer(transaction.producer().toProto())
                        .setPrevious(transaction.previous().toProto())
                        .setMarked(transaction.markerProducer().toProto())
                        .setTimeoutMs(transaction.timeoutMs())
                        .setStartMs(transaction.startMs())
                        .setUpdateMs(transaction.updateMs())
                        .addAllPartitions(ProtoValues.byTopic(transaction.partitions()))
                        .build()));
    }

    static byte[] key(String id) {
        return new RecordFields().int16(KEY_TYPE).text(id).toArray();
    }

    static String idIn(byte[] key) {
        ByteBuffer in = ByteBuffer.wrap(key);
        ProtoValues.requireKnown("key type", in.getShort(), KEY_TYPE);
        return RecordFields.string(in);
    }

    static TransactionMetadata read(String id, byte[] value) {
        StoredTransaction stored = ProtoValues.parse(value, StoredTransaction.parser());
        return new TransactionMetadata(
                id,
                TransactionState.valueOf(stored.getState().name()),
                ProducerIdentity.of(stored.getProducer()),
                ProducerIdentity.of(stored.getPrevious()),
                ProducerIdentity.of(stored.getMarked()),
                stored.getTimeoutMs(),
                stored.getStartMs(),
                stored.getUpdateMs(),
                ProtoValues.partitions(stored.getPartitionsList()));
    }
}
