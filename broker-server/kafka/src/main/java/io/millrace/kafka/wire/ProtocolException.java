package io.millrace.kafka.wire;

/** A request that the protocol has no error response for. The connection is closed. */
public final class ProtocolException extends RuntimeException {
    public ProtocolException(String message) {
        super(message, null, false, false);
    }
}
