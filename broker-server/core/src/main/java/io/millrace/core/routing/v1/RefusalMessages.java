package io.millrace.core.routing.v1;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.v1.Refusal;

/** A refusal as clients of millrace.v1 see it. */
public final class RefusalMessages {
    /** A status travels in a header, of which clients take 8 KiB, and a message may quote what the caller sent. */
    private static final int MAX_MESSAGE_CHARS = 600;

    private RefusalMessages() {}

    /** Also lists the first {@code limit} of a batch's invalid records. */
    static Refusal ofBatch(Outcome<?> refused, int limit) {
        Refusal.Builder refusal = of(refused).toBuilder();
        for (int index : refused.recordErrors().indexes(limit)) {
            refusal.addRecordErrorsBuilder()
                    .setIndex(index)
                    .setMessage(refused.recordErrors().messageFor(index));
        }
        return refusal.build();
    }

    public static Refusal of(Outcome<?> refused) {
        String message = refused.message();
        // Clients know only Kafka's names, and Kafka has none for a leader that was lost in mid-request.
        ErrorCode error =
                refused.error() == ErrorCode.LEADERSHIP_LOST ? ErrorCode.NOT_LEADER_OR_FOLLOWER : refused.error();
        return Refusal.newBuilder()
                .setName(error.name())
                .setMessage(
                        message.length() <= MAX_MESSAGE_CHARS
                                ? message
                                : message.substring(0, MAX_MESSAGE_CHARS) + "...")
                .build();
    }
}
