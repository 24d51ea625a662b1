package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.security.SaslMechanism;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** The authentication state of one connection. Use it only on that connection's loop. */
public final class ConnectionSession {
    private static final String BASIC = "Basic ";

    /** A proxy may carry many users' calls on one connection. */
    private static final int MAX_AUTHENTICATIONS = 1000;

    private final ListenerAuthenticator authenticator;
    private final String host;
    private final Set<Authentication> authentications = new HashSet<>();
    private final CompletableFuture<Void> authenticated = new CompletableFuture<>();
    private @Nullable Permissions permissions;
    private long lifetimeMs;
    private CompletableFuture<?> lastCheck = completedFuture(Done.OK);

    ConnectionSession(ListenerAuthenticator authenticator, String host) {
        this.authenticator = authenticator;
        this.host = host;
    }

    public ListenerAuthenticator authenticator() {
        return authenticator;
    }

    public String host() {
        return host;
    }

    /** Null until the connection itself has authenticated. */
    public @Nullable Permissions permissions() {
        return permissions;
    }

    /** Completes when the connection, or a call on it, has authenticated. */
    public CompletableFuture<Void> authenticated() {
        return authenticated;
    }

    /** Completes when the passwords that calls have brought so far have been checked. */
    public CompletableFuture<?> lastCheck() {
        return lastCheck;
    }

    /** The interval at which to re-authenticate (KIP-368); 0 for never. */
    public long lifetimeMs() {
        return lifetimeMs;
    }

    /** Whether the credentials of all who have authenticated on this connection are still valid. */
    public boolean isCurrent() {
        return authentications.stream()
                .allMatch(authentication -> authenticator.users().isCurrent(authentication));
    }

    /** Call it once the connection is up, with its TLS session if any. Without SASL, that determines the principal. */
    public Outcome<Done> onConnected(@Nullable SSLSession tls) {
        if (!authenticator.mechanisms().isEmpty()) {
            return Done.OK;
        }
        X509Certificate certificate = tls == null ? null : certificateOf(tls);
        String user = certificate == null
                ? Caller.ANONYMOUS
                : authenticator.listener().userOf(certificate);
        if (user == null) {
            return refuse("no rule of ssl.principal.mapping.rules fits "
                    + Text.quote(requireNonNull(certificate)
                            .getSubjectX500Principal()
                            .getName()));
        }
        permissions = authenticator.permissionsOf(Caller.named(user, host));
        authenticated.complete(null);
        return Done.OK;
    }

    public Outcome<SaslExchange> begin(String mechanismName) {
        SaslMechanism mechanism = SaslMechanism.named(mechanismName);
        if (authenticator.mechanisms().isEmpty()) {
            return Outcome.refused(
                    ErrorCode.ILLEGAL_SASL_STATE,
                    "Authentication failed: this listener has no SASL; check security.protocol");
        }
        return mechanism != null && authenticator.mechanisms().contains(mechanism)
                ? Outcome.ok(authenticator.users().begin(mechanism))
                : Outcome.refused(
                        ErrorCode.UNSUPPORTED_SASL_MECHANISM,
                        "Authentication failed: this listener takes " + authenticator.mechanisms() + ", not "
                                + Text.quote(mechanismName));
    }

    /** Performs one SASL step. Once the exchange succeeds, the connection has that principal for good. */
    public Outcome<byte[]> step(SaslExchange exchange, byte[] token) {
        byte[] answer;
        try {
            answer = exchange.evaluateResponse(token);
        } catch (SaslException e) {
            return refuse(String.valueOf(e.getMessage()), exchange.claimedUser());
        }
        Authentication authentication = exchange.authentication();
        if (authentication != null) {
            var caller = Caller.named(authentication.user(), host);
            if (permissions != null && !permissions.caller().equals(caller)) {
                return refuse("Authentication failed: a connection cannot change its user", authentication.user());
            }
            permissions = authenticator.permissionsOf(caller);
            authentications.clear();
            accept(authentication);
        }
        return Outcome.ok(answer);
    }

    /**
     * Authenticates a gRPC call or an HTTP request, which may carry Basic credentials of its own. Completes on the
     * loop.
     */
    public CompletableFuture<Outcome<Permissions>> identify(@Nullable String authorization, Executor loop) {
        if (permissions != null) {
            return completedFuture(Outcome.ok(permissions));
        }
        String[] parts = authorization == null ? new String[0] : basicParts(authorization);
        if (parts.length != 2) {
            return completedFuture(Outcome.refused(
                    ErrorCode.SASL_AUTHENTICATION_FAILED,
                    "This listener needs a user's name and password: by SASL (see security.protocol), or in an"
                            + " authorization header of the Basic kind"));
        }
        if (!authenticator.knowsItsUsers()) {
            return completedFuture(
                    Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "This broker does not know its users yet"));
        }
        CompletableFuture<Outcome<Authentication>> check = authenticator.users().checkPassword(parts[0], parts[1]);
        if (check.isDone()) {
            return check.thenApply(authentication -> admit(parts[0], authentication));
        }
        CompletableFuture<Outcome<Permissions>> admitted =
                check.thenApplyAsync(authentication -> admit(parts[0], authentication), loop);
        lastCheck = admitted;
        return admitted;
    }

    private Outcome<Permissions> admit(String user, Outcome<Authentication> authentication) {
        if (!authentication.isOk()) {
            return authentication.error() == ErrorCode.SASL_AUTHENTICATION_FAILED
                    ? refuse(authentication.message(), user)
                    : authentication.refusal();
        }
        if (authentications.size() >= MAX_AUTHENTICATIONS && !authentications.contains(authentication.value())) {
            return refuse("At most " + MAX_AUTHENTICATIONS + " users can share a connection");
        }
        accept(authentication.value());
        return Outcome.ok(authenticator.permissionsOf(Caller.named(user, host)));
    }

    private void accept(Authentication authentication) {
        authentications.add(authentication);
        long ownMs = requireNonNull(authenticator.listener().sasl()).lifetimeMs(authentication.mechanism());
        lifetimeMs = authenticated.isDone() && ownMs == 0 ? lifetimeMs : ownMs;
        authenticated.complete(null);
    }

    private <T> Outcome<T> refuse(String reason) {
        authenticator.logRejection(host, reason);
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    }

    private <T> Outcome<T> refuse(String reason, String claimedUser) {
        // An unknown user name is not logged: it may be a password in the wrong field.
        authenticator.logRejection(
                host,
                reason + (authenticator.users().exists(claimedUser) ? ", for user " + Text.quote(claimedUser) : ""));
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    }

    private static String[] basicParts(String authorization) {
        try {
            return authorization.regionMatches(true, 0, BASIC, 0, BASIC.length())
                    ? new String(
                                    Base64.getDecoder()
                                            .decode(authorization
                                                    .substring(BASIC.length())
                                                    .strip()),
                                    UTF_8)
                            .split(":", 2)
                    : new String[0];
        } catch (IllegalArgumentException notBase64) {
            return new String[0];
        }
    }

    private static @Nullable X509Certificate certificateOf(SSLSession tls) {
        try {
            return (X509Certificate) tls.getPeerCertificates()[0];
        } catch (SSLPeerUnverifiedException none) {
            return null;
        }
    }
}
