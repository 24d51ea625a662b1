package io.millrace.core.peer;

import com.google.protobuf.Message;
import io.millrace.core.peer.proto.PeerErrand;
import io.millrace.core.peer.proto.PeerLeadership;
import org.jspecify.annotations.Nullable;

/**
 * One request to another broker.
 *
 * @param timeoutMs how long the handler may take
 * @param leadership if set, the broker refuses unless it agrees on who leads each partition of that topic
 */
public record PeerRequest<Q extends Message, R extends Message>(
        PeerRpc<Q, R> rpc,
        Q message,
        long timeoutMs,
        @Nullable PeerLeadership leadership) {
    /** Added to the handler's time, so that its own answer arrives before the sender gives up. */
    private static final int NETWORK_SLACK_MS = 2_000;

    public PeerRequest<Q, R> under(PeerLeadership expected) {
        return new PeerRequest<>(rpc, message, timeoutMs, expected);
    }

    /** How long the sender waits for the answer. */
    public long maxWaitMs() {
        return timeoutMs + NETWORK_SLACK_MS;
    }

    /** The form in which any RPC can travel to {@link PeerNetwork#serveEnvelope}. */
    public PeerErrand envelope(String clusterId) {
        var envelope = PeerErrand.newBuilder()
                .setClusterId(clusterId)
                .setRequestType(rpc.name())
                .setRequest(message.toByteString());
        return (leadership == null ? envelope : envelope.setLeadership(leadership)).build();
    }
}
