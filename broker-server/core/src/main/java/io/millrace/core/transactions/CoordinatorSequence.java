package io.millrace.core.transactions;

import io.millrace.core.proto.PeerStamp;

/** Orders all that one partition's coordinators have told leaders, so that a late message can be recognised. */
record CoordinatorSequence(int coordinatorEpoch, long sequence) {
    static final CoordinatorSequence EARLIEST = new CoordinatorSequence(-1, -1);

    static CoordinatorSequence of(PeerStamp sent) {
        return new CoordinatorSequence(sent.getCoordinatorEpoch(), sent.getSequence());
    }

    PeerStamp toProto() {
        return PeerStamp.newBuilder()
                .setCoordinatorEpoch(coordinatorEpoch)
                .setSequence(sequence)
                .build();
    }

    boolean isAfter(CoordinatorSequence other) {
        return coordinatorEpoch == other.coordinatorEpoch
                ? sequence > other.sequence
                : coordinatorEpoch > other.coordinatorEpoch;
    }
}
