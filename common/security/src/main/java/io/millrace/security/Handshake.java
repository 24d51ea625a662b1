package io.millrace.security;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** One side of the authentication that a connection must complete before it carries gRPC. */
public interface Handshake {
    /**
     * Consumes the handshake's bytes from {@code in}, and returns whether the handshake is complete. The first call has
     * no bytes.
     *
     * @throws SaslException if the connection is to close, once {@code out} has been sent
     */
    boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException;

    /** Not null if {@link #advance} has stopped for a step that runs on another thread. Call it again when this completes. */
    default @Nullable CompletableFuture<?> pendingStep() {
        return null;
    }

    /** For a handshake that is complete. Null if its session does not expire. */
    default @Nullable Reauthentication reauthentication() {
        return null;
    }
}
