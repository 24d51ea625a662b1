package io.millrace.client.internal;

import io.millrace.security.ClientSecurity;
import io.millrace.security.SecurityProtocol;
import java.util.List;

/**
 * The properties that all clients share.
 *
 * @param bootstrapTimeoutMs how long the first contact may take before calls fail without waiting for it
 * @param apiTimeoutMs how long a call may take, with its retries
 * @param requestTimeoutMs how long one attempt may take
 */
public record CommonClientSettings(
        List<BrokerAddress> bootstrap,
        String clientId,
        String rack,
        int bootstrapTimeoutMs,
        int apiTimeoutMs,
        int requestTimeoutMs,
        int retryBackoffMs,
        ClientSecurity security) {

    public static CommonClientSettings of(ClientProperties settings, String defaultClientId) {

        return new CommonClientSettings(
                bootstrapOf(settings),
                settings.text("client.id", defaultClientId),
                settings.text("client.rack", ""),
                settings.intFrom(1, "bootstrap.timeout.ms", Integer.MAX_VALUE),
                settings.intFrom(1, "default.api.timeout.ms", 60_000),
                settings.intFrom(1, "request.timeout.ms", 30_000),
                settings.intFrom(0, "retry.backoff.ms", 100),
                securityOf(settings));
    }

    /** With PLAINTEXT, the ssl and sasl properties stay unread, and so draw a warning. */
    private static ClientSecurity securityOf(ClientProperties settings) {
        SecurityProtocol protocol = settings.choice("security.protocol", SecurityProtocol.PLAINTEXT);
        return protocol == SecurityProtocol.PLAINTEXT
                ? ClientSecurity.NONE
                : ClientSecurity.of(protocol, settings.texts(ClientSecurity::isProperty));
    }

    private static List<BrokerAddress> bootstrapOf(ClientProperties settings) {
        try {
            return BrokerAddress.parseList(settings.text("bootstrap.servers", ""));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("bootstrap.servers: " + e.getMessage(), e);
        }
    }
}
