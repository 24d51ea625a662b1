package io.millrace.core.transactions;

import io.millrace.core.proto.PeerStamp;

/**
 * Orders the markers and verifications that the coordinators of one {@code __transaction_state} partition send, so that
 * a partition leader can recognise a delayed one.
 */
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
