package io.millrace.node.listener;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.ListenerTls;
import io.millrace.core.security.SaslServerHandshake;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.security.ConnectionAuthenticator;
import io.millrace.security.Handshake;
import io.millrace.security.HandshakeFailures;
import io.netty.buffer.ByteBufAllocator;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLEngine;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Authenticates connections to the controller listener, and admits only principals that may act as nodes. */
public final class ControllerAuthenticator implements ConnectionAuthenticator {
    private static final String PROTOCOL = "controller";

    private final ListenerAuthenticator authenticator;
    private final ConnectionLimits limits;

    public ControllerAuthenticator(ListenerAuthenticator authenticator, ConnectionLimits limits) {
        this.authenticator = authenticator;
        this.limits = limits;
    }

    /** Only nodes use this listener, and their connections are not counted, so only a limit of 0 applies. */
    @Override
    public boolean admits(InetSocketAddress caller) {
        boolean isBarred = limits.maxConnections(caller.getAddress()) == 0;
        if (isBarred) {
            authenticator.logRejection(MultiProtocolListener.hostOf(caller), "its max.connections.per.ip is 0");
        }
        return !isBarred;
    }

    @Override
    public @Nullable SSLEngine newEngine() {
        ListenerTls tls = authenticator.listener().tls();
        return tls == null ? null : tls.server().context().newEngine(ByteBufAllocator.DEFAULT);
    }

    @Override
    public Handshake newHandshake(InetSocketAddress caller, @Nullable SSLEngine engine) {
        ConnectionSession session = authenticator.open(MultiProtocolListener.hostOf(caller));
        session.setProtocol(PROTOCOL);
        if (!authenticator.mechanisms().isEmpty()) {
            return new SaslServerHandshake(session, authenticator::checkNode);
        }
        // Without SASL, wait for the first bytes: they arrive only once any TLS handshake has identified the caller.
        return (in, out) -> {
            if (!in.hasRemaining()) {
                return false;
            }
            Outcome<Done> admitted = session.onConnected(engine == null ? null : engine.getSession())
                    .flatMap(known -> authenticator.checkNode(requireNonNull(session.permissions())));
            if (!admitted.isOk()) {
                throw new SaslException(admitted.message());
            }
            return true;
        };
    }

    @Override
    public void onFailure(InetSocketAddress caller, Throwable cause) {
        String reason = HandshakeFailures.ofTls(cause);
        if (reason != null) {
            authenticator.open(MultiProtocolListener.hostOf(caller)).logFailure("TLS failed: " + reason);
        }
    }

    @Override
    public long authenticationTimeoutMs() {
        return authenticator.listener().get(SecuritySettings.AUTHENTICATION_TIMEOUT_MS);
    }

    @Override
    public long failureDelayMs() {
        return authenticator.listener().get(SecuritySettings.FAILURE_DELAY_MS);
    }
}
