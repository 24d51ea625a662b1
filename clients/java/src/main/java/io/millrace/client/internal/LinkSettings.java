package io.millrace.client.internal;

import java.util.List;

/**
 * The properties that all clients share.
 *
 * @param bootstrapTimeoutMs how long the first contact may take before calls fail without waiting for it
 * @param apiTimeoutMs how long a call may take, with its retries
 * @param requestTimeoutMs how long one attempt may take
 */
public record LinkSettings(
        List<BrokerAddress> bootstrap,
        String clientId,
        int bootstrapTimeoutMs,
        int apiTimeoutMs,
        int requestTimeoutMs,
        int retryBackoffMs) {

    public static LinkSettings of(Settings settings, String defaultClientId) {
        // Sending in the clear what was meant to be encrypted would be worse than not sending it.
        settings.choice("security.protocol", "plaintext", "plaintext");
        return new LinkSettings(
                bootstrapOf(settings),
                settings.text("client.id", defaultClientId),
                settings.intFrom(1, "bootstrap.timeout.ms", Integer.MAX_VALUE),
                settings.intFrom(1, "default.api.timeout.ms", 60_000),
                settings.intFrom(1, "request.timeout.ms", 30_000),
                settings.intFrom(0, "retry.backoff.ms", 100));
    }

    private static List<BrokerAddress> bootstrapOf(Settings settings) {
        try {
            return BrokerAddress.parseList(settings.text("bootstrap.servers", ""));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("bootstrap.servers: " + e.getMessage(), e);
        }
    }
}
