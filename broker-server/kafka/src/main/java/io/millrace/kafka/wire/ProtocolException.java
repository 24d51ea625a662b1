package io.millrace.kafka.wire;

/** A request that the protocol has no answer for. It costs the client its connection. */
public final class ProtocolException extends RuntimeException {
    public ProtocolException(String message) {
        super(message, null, false, false);
    }
}
