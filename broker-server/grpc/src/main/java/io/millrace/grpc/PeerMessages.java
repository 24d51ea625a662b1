package io.millrace.grpc;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.grpc.wire.PeerPartition;
import io.millrace.grpc.wire.PeerRefusal;
import io.millrace.metadata.image.PartitionId;
import java.util.Arrays;
import java.util.UUID;

/** The parts that all of the peer service's messages share. */
final class PeerMessages {
    private PeerMessages() {}

    static PeerPartition encode(PartitionId partition) {
        return PeerPartition.newBuilder()
                .setTopicIdHigh(partition.topicId().getMostSignificantBits())
                .setTopicIdLow(partition.topicId().getLeastSignificantBits())
                .setIndex(partition.index())
                .build();
    }

    static PeerRefusal encode(Outcome<?> refused) {
        return PeerRefusal.newBuilder()
                .setError(refused.error().name())
                .setMessage(refused.message())
                .build();
    }

    static PartitionId decode(PeerPartition partition) {
        return new PartitionId(new UUID(partition.getTopicIdHigh(), partition.getTopicIdLow()), partition.getIndex());
    }

    /** A newer broker may name an error that this one does not know. */
    static <T> Outcome<T> decode(PeerRefusal refusal) {
        ErrorCode error = Arrays.stream(ErrorCode.values())
                .filter(each -> each.name().equals(refusal.getError()))
                .findFirst()
                .orElse(ErrorCode.UNKNOWN_SERVER_ERROR);
        return Outcome.refused(error, refusal.getMessage());
    }
}
