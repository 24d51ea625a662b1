package io.millrace.core.consume;

import io.millrace.common.ErrorCode;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.call.ResponseStream;
import io.millrace.v1.ConsumeResponse;

/** The sending side of a Consume call. Records wait for room; other events do not, so their backlog is bounded here. */
final class ConsumeResponses {
    private static final int MAX_BACKLOG_BYTES = 16 << 20;

    /** About what the transport holds for a waiting message, besides its bytes. */
    private static final int BYTES_PER_EVENT = 256;

    private final CallContext call;
    private final ResponseStream<ConsumeResponse> responses;
    private long backlogBytes;

    ConsumeResponses(CallContext call, ResponseStream<ConsumeResponse> responses) {
        this.call = call;
        this.responses = responses;
    }

    boolean hasRoom() {
        return !call.isOver() && responses.isReady();
    }

    void send(ConsumeResponse.Builder event) {
        if (call.isOver()) {
            return;
        }
        ConsumeResponse response = event.build();
        backlogBytes = responses.isReady() ? 0 : backlogBytes + BYTES_PER_EVENT + response.getSerializedSize();
        if (backlogBytes > MAX_BACKLOG_BYTES) {
            call.fail(new RefusedException(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many responses are unread; read while you write"));
        } else {
            responses.send(response);
        }
    }
}
