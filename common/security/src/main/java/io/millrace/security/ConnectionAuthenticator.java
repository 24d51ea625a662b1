package io.millrace.security;

import java.net.InetSocketAddress;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** Authenticates connections to the controller listener. It names no Netty type, since Ratis shades Netty. */
public interface ConnectionAuthenticator {
    /** Whether the address may connect at all. */
    boolean admits(InetSocketAddress caller);

    /** Null without TLS. */
    @Nullable
    SSLEngine newEngine();

    /** The handshake that authenticates and authorizes the caller. {@code engine} is null without TLS. */
    Handshake newHandshake(InetSocketAddress caller, @Nullable SSLEngine engine);

    /** Called when a connection fails before it has authenticated. */
    void onFailure(InetSocketAddress caller, Throwable cause);

    /** How long a connection may take to authenticate. */
    long authenticationTimeoutMs();

    long failureDelayMs();
}
