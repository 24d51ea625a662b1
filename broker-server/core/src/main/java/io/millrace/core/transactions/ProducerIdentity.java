package io.millrace.core.transactions;

import io.millrace.core.proto.ProducerEpoch;

/** A producer id and a producer epoch. */
public record ProducerIdentity(long id, short epoch) {
    public static final ProducerIdentity NONE = new ProducerIdentity(-1, (short) -1);

    static ProducerIdentity of(ProducerEpoch stored) {
        return new ProducerIdentity(stored.getId(), (short) stored.getEpoch());
    }

    ProducerEpoch toProto() {
        return ProducerEpoch.newBuilder().setId(id).setEpoch(epoch).build();
    }

    /** The highest epoch is never given to a producer: the markers that fence the epoch before it need it. */
    boolean isExhausted() {
        return epoch >= Short.MAX_VALUE - 1;
    }

    ProducerIdentity inNextEpoch() {
        return new ProducerIdentity(id, (short) (epoch + 1));
    }
}
