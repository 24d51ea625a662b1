package io.millrace.core.consume;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.call.ResponseStream;

/** The sending side of a call whose client is a group member. Records wait for room; other events do not, so their backlog is bounded here. */
public final class MemberResponses<R extends Message> {
    private static final int MAX_BACKLOG_BYTES = 16 << 20;

    /** About what the transport holds for a waiting message, besides its bytes. */
    private static final int BYTES_PER_EVENT = 256;

    private final CallContext call;
    private final ResponseStream<R> responses;
    private long backlogBytes;

    public MemberResponses(CallContext call, ResponseStream<R> responses) {
        this.call = call;
        this.responses = responses;
    }

    public boolean hasRoom() {
        return !call.isOver() && responses.isReady();
    }

    /** For records that were asked for while there was room. The caller bounds how many are on their way. */
    public void sendFetched(R response) {
        if (!call.isOver()) {
            responses.send(response);
        }
    }

    public void send(R response) {
        if (call.isOver()) {
            return;
        }

        backlogBytes = responses.isReady() ? 0 : backlogBytes + BYTES_PER_EVENT + response.getSerializedSize();
        if (backlogBytes > MAX_BACKLOG_BYTES) {
            call.fail(new RefusedException(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many responses are unread; read while you write"));
        } else {
            responses.send(response);
        }
    }
}
