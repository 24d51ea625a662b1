package io.millrace.security;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * The TLS and SASL configuration with which a client, or a node, opens connections.
 *
 * @param tls called for each connection, so that a node's certificates can be reloaded
 */
public record ClientSecurity(
        @Nullable Supplier<Tls> tls, @Nullable SaslLogin login) {
    public static final ClientSecurity NONE = new ClientSecurity(null, null);

    private static final String TLS_PLUG_IN = "ssl.engine.factory.class";

    /** Reads Kafka's client properties, and the files that they name. Throws {@link IllegalArgumentException}. */
    public static ClientSecurity of(SecurityProtocol protocol, Map<String, String> values) {
        if (protocol == SecurityProtocol.PLAINTEXT) {
            return NONE;
        }
        var properties = new SecurityProperties(values, "");
        if (properties.find(TLS_PLUG_IN) != null) {
            throw properties.invalid(TLS_PLUG_IN, "cannot be honoured: Kafka's plug-ins are not loaded");
        }
        Tls tls = protocol.hasTls() ? Tls.forClient(properties) : null;
        return new ClientSecurity(tls == null ? null : () -> tls, protocol.hasSasl() ? loginOf(properties) : null);
    }

    /** Whether {@link #of} reads this property. */
    public static boolean isProperty(String key) {
        return key.startsWith("ssl.") || key.startsWith("sasl.");
    }

    /** Adds the TLS and SASL handlers, ahead of gRPC's, to a channel that is not registered yet. */
    public <C extends Channel> C protect(C channel, String host, int port) {
        addTls(channel, host, port);
        Handshake handshake = newHandshake(host);
        if (handshake != null) {
            channel.pipeline().addLast(new HandshakeHandler(handshake, 0));
        }
        return channel;
    }

    /** Like {@link #protect}, for a protocol that has SASL of its own. */
    public <C extends Channel> C addTls(C channel, String host, int port) {
        if (tls != null) {
            SslHandler handler = tls.get().context().newHandler(ByteBufAllocator.DEFAULT, certifiedName(host), port);
            channel.pipeline().addLast(handler);
            // Otherwise gRPC first sees the channel close, and never reports the TLS error to its caller.
            handler.handshakeFuture().addListener(handshake -> {
                if (HandshakeFailures.ofTls(handshake.cause()) != null) {
                    channel.pipeline().fireExceptionCaught(handshake.cause());
                }
            });
        }
        return channel;
    }

    /** For a transport that cannot use {@link #protect}. Null without TLS. */
    public @Nullable SSLEngine newEngine(String host, int port) {
        return tls == null ? null : tls.get().context().newEngine(ByteBufAllocator.DEFAULT, certifiedName(host), port);
    }

    /** Null without SASL. */
    public @Nullable Handshake newHandshake(String host) {
        return login == null ? null : new SaslClientHandshake(login, host);
    }

    /** Neither a certificate nor SNI has a name's final dot, or an IPv6 address's zone. */
    private static String certifiedName(String host) {
        return host.replaceFirst("\\.$|%.*", "");
    }

    private static SaslLogin loginOf(SecurityProperties properties) {
        SaslMechanism mechanism = SaslMechanism.named(properties.text("sasl.mechanism", "GSSAPI"));
        if (mechanism == null) {
            throw properties.invalid("sasl.mechanism", "must be " + SaslMechanism.CHOICES);
        }
        return SaslLogin.of(
                mechanism, properties, JaasConfig.options(properties, SaslLogin.JAAS_CONFIG, mechanism, "KafkaClient"));
    }
}
