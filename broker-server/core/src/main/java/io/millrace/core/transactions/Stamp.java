package io.millrace.core.transactions;

import io.millrace.core.proto.PeerStamp;

/** Orders all that one partition's coordinators have told leaders, so that a late message can be recognised. */
record Stamp(int coordinatorEpoch, long sequence) {
    static final Stamp EARLIEST = new Stamp(-1, -1);

    static Stamp of(PeerStamp sent) {
        return new Stamp(sent.getCoordinatorEpoch(), sent.getSequence());
    }

    PeerStamp toProto() {
        return PeerStamp.newBuilder()
                .setCoordinatorEpoch(coordinatorEpoch)
                .setSequence(sequence)
                .build();
    }

    boolean isAfter(Stamp other) {
        return coordinatorEpoch == other.coordinatorEpoch
                ? sequence > other.sequence
                : coordinatorEpoch > other.coordinatorEpoch;
    }
}
