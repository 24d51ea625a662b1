package io.millrace.core.peer;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.RecordErrors;
import io.millrace.core.peer.proto.PeerPartition;
import io.millrace.core.peer.proto.PeerRefusal;
import io.millrace.metadata.image.PartitionId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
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
        var refusal = PeerRefusal.newBuilder().setError(refused.error().name()).setMessage(refused.message());
        refused.recordErrors()
                .byReason()
                .forEach((reason, indexes) ->
                        refusal.putRecordErrors(reason, ByteString.copyFrom(indexes.toByteArray())));
        return refusal.build();
    }

    public static PartitionId decode(PeerPartition partition) {
        return new PartitionId(new UUID(partition.getTopicIdHigh(), partition.getTopicIdLow()), partition.getIndex());
    }

    public static <T> Outcome<T> decode(PeerRefusal refusal) {
        var byReason = new HashMap<String, BitSet>();
        refusal.getRecordErrorsMap()
                .forEach((reason, indexes) -> byReason.put(reason, BitSet.valueOf(indexes.asReadOnlyByteBuffer())));
        return Outcome.refused(ErrorCode.named(refusal.getError()), refusal.getMessage(), new RecordErrors(byReason));
    }

    /** A newer broker may send an error that this one does not know. */
    public static <T> Outcome<T> refusal(Predicate<ErrorCode> isSent, String message) {
        return Outcome.refused(
                Arrays.stream(ErrorCode.values()).filter(isSent).findFirst().orElse(ErrorCode.UNKNOWN_SERVER_ERROR),
                message);
    }
}
