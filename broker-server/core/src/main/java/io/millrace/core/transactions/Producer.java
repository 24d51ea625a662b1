package io.millrace.core.transactions;

import io.millrace.core.proto.ProducerEpoch;

/** A producer id in one of its epochs. */
public record Producer(long id, short epoch) {
    public static final Producer NONE = new Producer(-1, (short) -1);

    static Producer of(ProducerEpoch stored) {
        return new Producer(stored.getId(), (short) stored.getEpoch());
    }

    ProducerEpoch toProto() {
        return ProducerEpoch.newBuilder().setId(id).setEpoch(epoch).build();
    }

    /** The last epoch is never handed out: it is kept for the markers that fence the one before. */
    boolean isExhausted() {
        return epoch >= Short.MAX_VALUE - 1;
    }

    Producer inNextEpoch() {
        return new Producer(id, (short) (epoch + 1));
    }
}
