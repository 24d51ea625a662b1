package io.millrace.core.peer;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;

/** Carries requests to other brokers' {@link PeerNetwork}. A node uses gRPC, and the simulation its own network. */
public interface PeerTransport {
    /**
     * Makes one attempt. Requests may overtake each other. Call it on {@code loop}, which is a shard.
     *
     * @return the handler's outcome, {@link #notSent} or {@link #noAnswer}, on any thread. Completing or cancelling the
     *     future, on that loop, abandons the request.
     */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> send(
            Loop loop, RegisteredBroker to, PeerRequest<Q, R> request);

    /** The request has certainly not reached the broker, so even a write without a sequence number may be sent again. */
    static <T> Outcome<T> notSent(int brokerId, String reason) {
        return Outcome.refused(
                ErrorCode.LEADER_NOT_AVAILABLE, "Cannot reach the leader, broker " + brokerId + " (" + reason + ")");
    }

    /** The request may or may not have taken effect. */
    static <T> Outcome<T> noAnswer(int brokerId, String reason) {
        return Outcome.refused(
                ErrorCode.LEADERSHIP_LOST, "No answer from the leader, broker " + brokerId + " (" + reason + ")");
    }
}
