package io.millrace.security;

import java.net.InetSocketAddress;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** Guards a port that other nodes call, for a transport that brings its own Netty. */
public interface ConnectionAuthenticator {
    /** Null without TLS. */
    @Nullable
    SSLEngine newEngine();

    /** Decides whether the caller is let in. {@code engine} is the connection's, if it has one. */
    Handshake newHandshake(InetSocketAddress caller, @Nullable SSLEngine engine);

    /** A connection has ended with this before it was let in. */
    void onFailure(InetSocketAddress caller, Throwable cause);

    /** How long a connection may take to be let in. */
    long authenticationTimeoutMs();

    long failureDelayMs();
}
