package io.millrace.security;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Authenticates by SASL/OAUTHBEARER (RFC 7628), with one token for all connections. */
public final class OAuthLogin extends SaslLogin {
    private static final String EXTENSION_OPTION = "extension_";

    /** Tokens expire by the wall clock, which may jump, and another connection may have caused an early fetch. */
    private static final long MAX_CHECK_INTERVAL_MS = 10_000;

    private final CredentialCache<AccessToken> tokens;
    private final Map<String, String> extensions = new TreeMap<>();

    OAuthLogin(SecurityProperties properties, Map<String, String> options) {
        tokens = new CredentialCache<>(
                new TokenRetriever(properties, options)::retrieve,
                AccessToken::expiryMs,
                RefreshWindow.ofTokens(properties),
                RetryBackoff.of(properties, "sasl.login"));
        options.forEach((option, value) -> {
            if (option.startsWith(EXTENSION_OPTION)) {
                String name = option.substring(EXTENSION_OPTION.length());
                if (!OAuthMessage.isExtension(name, value)) {
                    throw properties.invalid(
                            JAAS_CONFIG,
                            "has a SASL extension whose name is auth or not letters, or whose value is not ASCII");
                }
                extensions.put(name, value);
            }
        });
    }

    @Override
    public SaslMechanism mechanism() {
        return SaslMechanism.OAUTHBEARER;
    }

    @Override
    public void prefetch() {
        tokens.newest();
    }

    /** A claim of this login's token; null until there is one. */
    public @Nullable String claim(String name) {
        AccessToken token = tokens.current();
        return token == null ? null : token.claim(name);
    }

    @Override
    public SaslClientExchange newExchange(String host) {
        return new Exchange();
    }

    /** Presents a token, and then each later one for as long as the connection is open. */
    private final class Exchange implements SaslClientExchange, Reauthentication {
        private volatile @Nullable AccessToken presented;
        private @Nullable Future<?> timer;
        private boolean isStopped;

        @Override
        public CompletableFuture<byte[]> initialResponse() {
            return tokens.valid().thenApply(this::present);
        }

        /** The only challenge is an error. The broker gives its reason once the client has acknowledged that. */
        @Override
        public byte[] evaluateChallenge(byte[] challenge) {
            tokens.onRefused();
            return OAuthMessage.errorAcknowledgement();
        }

        @Override
        public Reauthentication reauthentication() {
            return this;
        }

        @Override
        public void start(ScheduledExecutorService loop, Consumer<byte[]> send, Runnable close) {
            presentNextToken(loop, send, RefreshWindow.MIN_DELAY_MS);
        }

        @Override
        public void stop() {
            isStopped = true;
            if (timer != null) {
                timer.cancel(false);
            }
        }

        private void presentNextToken(ScheduledExecutorService loop, Consumer<byte[]> send, long delayMs) {
            Runnable check = () -> tokens.newest()
                    .whenCompleteAsync(
                            (token, failure) -> {
                                if (!isStopped) {
                                    if (token != null && !token.equals(presented)) {
                                        send.accept(ReauthenticationFrames.frame(present(token)));
                                    }
                                    presentNextToken(loop, send, Math.min(tokens.msUntilDue(), MAX_CHECK_INTERVAL_MS));
                                }
                            },
                            loop);
            timer = loop.schedule(check, delayMs, MILLISECONDS);
        }

        private byte[] present(AccessToken token) {
            presented = token;
            return OAuthMessage.of(token.value(), extensions);
        }
    }
}
