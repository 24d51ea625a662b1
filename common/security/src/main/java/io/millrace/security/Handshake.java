package io.millrace.security;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import javax.security.sasl.SaslException;

/** One side of what a connection must get through before it carries gRPC. */
public interface Handshake {
    /**
     * Takes the bytes that are its own, and returns whether it is done. It is first called with none.
     *
     * @throws SaslException if the connection is to end, once {@code out} has been sent
     */
    boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException;
}
