package io.millrace.node;

import static java.util.Objects.requireNonNull;

import io.millrace.core.coordinator.Done;
import io.millrace.core.security.Gate;
import io.millrace.core.security.ListenerTls;
import io.millrace.core.security.ServerHandshake;
import io.millrace.core.security.Session;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.Outcome;
import io.millrace.security.Doorman;
import io.millrace.security.Handshake;
import io.millrace.security.Rejections;
import io.netty.buffer.ByteBufAllocator;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLEngine;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Lets only nodes reach the controller listener. */
final class QuorumDoorman implements Doorman {
    private final Gate gate;

    QuorumDoorman(Gate gate) {
        this.gate = gate;
    }

    @Override
    public @Nullable SSLEngine newEngine() {
        ListenerTls tls = gate.protection().tls();
        return tls == null ? null : tls.server().context().newEngine(ByteBufAllocator.DEFAULT);
    }

    @Override
    public Handshake newHandshake(InetSocketAddress caller, @Nullable SSLEngine engine) {
        Session session = gate.open(Port.hostOf(caller));
        if (!gate.mechanisms().isEmpty()) {
            return new ServerHandshake(session, gate::checkNode);
        }
        // The first bytes show that TLS has settled who is calling.
        return (in, out) -> {
            if (!in.hasRemaining()) {
                return false;
            }
            Outcome<Done> admitted = session.onConnected(engine == null ? null : engine.getSession())
                    .flatMap(known ->
                            gate.checkNode(requireNonNull(session.rights()).caller()));
            if (!admitted.isOk()) {
                throw new SaslException(admitted.message());
            }
            return true;
        };
    }

    @Override
    public void onFailure(InetSocketAddress caller, Throwable cause) {
        String reason = Rejections.ofTls(cause);
        if (reason != null) {
            gate.complain(Port.hostOf(caller), "TLS failed: " + reason);
        }
    }

    @Override
    public long patienceMs() {
        return gate.protection().get(SecuritySettings.SIGN_IN_TIMEOUT_MS);
    }

    @Override
    public long refusalDelayMs() {
        return gate.protection().get(SecuritySettings.FAILURE_DELAY_MS);
    }
}
