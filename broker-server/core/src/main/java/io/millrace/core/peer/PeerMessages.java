package io.millrace.core.peer;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.peer.proto.PeerPartition;
import io.millrace.core.peer.proto.PeerRefusal;
import io.millrace.metadata.image.PartitionId;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.Predicate;

/** The parts that all of the peer service's messages share. */
public final class PeerMessages {
    private PeerMessages() {}

    public static PeerPartition encode(PartitionId partition) {
        return PeerPartition.newBuilder()
                .setTopicIdHigh(partition.topicId().getMostSignificantBits())
                .setTopicIdLow(partition.topicId().getLeastSignificantBits())
                .setIndex(partition.index())
                .build();
    }

    public static PeerRefusal encode(Outcome<?> refused) {
        return PeerRefusal.newBuilder()
                .setError(refused.error().name())
                .setMessage(refused.message())
                .build();
    }

    public static PartitionId decode(PeerPartition partition) {
        return new PartitionId(new UUID(partition.getTopicIdHigh(), partition.getTopicIdLow()), partition.getIndex());
    }

    public static <T> Outcome<T> decode(PeerRefusal refusal) {
        return refusal(error -> error.name().equals(refusal.getError()), refusal.getMessage());
    }

    /** A newer broker may send an error that this one does not know. */
    public static <T> Outcome<T> refusal(Predicate<ErrorCode> isSent, String message) {
        return Outcome.refused(
                Arrays.stream(ErrorCode.values()).filter(isSent).findFirst().orElse(ErrorCode.UNKNOWN_SERVER_ERROR),
                message);
    }
}
