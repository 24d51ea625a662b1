package io.millrace.security;

import java.nio.ByteBuffer;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/**
 * One side's part in keeping a gRPC connection authenticated past the expiry of its token, as KIP-368 does for the Kafka
 * protocol. It names no Netty type, since Ratis shades Netty. Every method runs on the connection's loop.
 */
public interface Reauthentication {
    /** {@code send} and {@code close} bypass gRPC's handlers. */
    void start(ScheduledExecutorService loop, Consumer<byte[]> send, Runnable close);

    /** Sees all bytes that arrive after the handshake, before gRPC does. */
    default void onRead(ByteBuffer bytes) {}

    /** The connection has closed. */
    void stop();
}
