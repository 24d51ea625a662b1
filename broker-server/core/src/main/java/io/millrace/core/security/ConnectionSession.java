package io.millrace.core.security;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.security.oauth.TokenValidator;
import io.millrace.core.security.oauth.VerifiedToken;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SaslUnavailableException;
import java.security.cert.X509Certificate;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The authentication state of one connection. Use it only on that connection's loop. */
public final class ConnectionSession {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionSession.class);

    /** A proxy may carry many users' calls on one connection. */
    private static final int MAX_AUTHENTICATIONS = 1000;

    private final ListenerAuthenticator authenticator;
    private final String host;
    private final Set<Authentication> authentications = new HashSet<>();
    private final CompletableFuture<Void> authenticated = new CompletableFuture<>();
    private @Nullable Permissions permissions;
    private long lifetimeMs;
    private long expiryMs = Authentication.NEVER;
    private boolean isFailureLogged;
    private String protocol = "";

    /** Of the latest request. */
    private String api = "";

    private String clientId = "";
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

    /** Names the connection's protocol in the logs, once its first bytes have told it. */
    public void setProtocol(String name) {
        protocol = name;
        LOG.debug(
                "A {} connection from {} has opened on listener {}",
                name,
                host,
                authenticator.listener().name());
        renewPermissions();
    }

    /**
     * Names the request that {@link #permissions} and {@link #source} stand for from here on. A run of like requests
     * shares one {@link Permissions}, so that a producer's or consumer's requests allocate none.
     */
    public void onRequest(String requestApi, String requestClientId) {
        if (!requestApi.equals(api) || !requestClientId.equals(clientId)) {
            api = requestApi;
            clientId = requestClientId;
            renewPermissions();
        }
    }

    /** The latest request. It has no principal until the connection itself has authenticated. */
    public RequestSource source() {
        return permissions == null ? sourceOf("", api, clientId) : permissions.source();
    }

    /** Logs and audits, at a limited rate, why the connection is not authenticated. */
    public void logFailure(String reason) {
        logFailure(source(), reason);
    }

    /** Null until the connection itself has authenticated. */
    public @Nullable Permissions permissions() {
        return permissions;
    }

    /** Completes when the connection, or a call on it, has authenticated. */
    public CompletableFuture<Void> authenticated() {
        return authenticated;
    }

    /** Completes when the passwords and tokens that calls have brought so far have been checked. */
    public CompletableFuture<?> lastCheck() {
        return lastCheck;
    }

    /** The interval at which to re-authenticate (KIP-368); 0 for never. */
    public long lifetimeMs() {
        return lifetimeMs;
    }

    /** The time until the token expires with which the connection itself has authenticated; empty if there is none. */
    public OptionalLong msUntilExpiry() {
        return msUntil(expiryMs);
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
        permissions = permissionsOf(Caller.named(user, host), api, clientId);
        LOG.debug("A connection from {} is {}, without SASL", host, permissions.caller());
        authenticated.complete(null);
        return Done.OK;
    }

    public Outcome<SaslExchange> begin(String mechanismName) {
        isFailureLogged = false;
        Outcome<SaslExchange> begun = exchangeFor(mechanismName);
        if (!begun.isOk()) {
            logFailure(begun.message());
        }
        return begun;
    }

    private Outcome<SaslExchange> exchangeFor(String mechanismName) {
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

    /**
     * Takes the result of {@link SaslExchange#evaluateResponse}, which must be done. Once the exchange succeeds, the
     * connection has that principal for good. With any error but SASL_AUTHENTICATION_FAILED, the client may try again.
     */
    public Outcome<byte[]> finishStep(SaslExchange exchange, CompletableFuture<byte[]> step) {
        byte[] answer;
        try {
            answer = SaslFutures.resultOf(step);
        } catch (SaslException e) {
            return isFailureLogged
                    ? Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, String.valueOf(e.getMessage()))
                    : refuse(e, exchange.claimedUser(), api, clientId);
        }
        String announcedFailure = exchange.announcedFailure();
        if (announcedFailure != null) {
            isFailureLogged = true;
            logFailure(announcedFailure);
        }
        Authentication authentication = exchange.authentication();
        if (authentication != null) {
            var caller = Caller.named(authentication.user(), host);
            if (permissions != null && !permissions.caller().equals(caller)) {
                return refuse(
                        "Authentication failed: a connection cannot change its user",
                        authentication.user(),
                        api,
                        clientId);
            }
            permissions = permissionsOf(caller, api, clientId);
            LOG.debug("{} has authenticated by {}", caller, authentication.mechanism());
            authenticator.countSuccess(authentication.mechanism());
            expiryMs = authentication.expiryMs();
            authentications.clear();
            accept(authentication);
        }
        return Outcome.ok(answer);
    }

    /**
     * Authenticates a gRPC call or an HTTP request, which may carry a password or a token of its own. Completes on the
     * loop.
     */
    public CompletableFuture<Outcome<CallAuthentication>> identify(
            @Nullable String authorization, String requestApi, String requestClientId, Executor loop) {
        onRequest(requestApi, requestClientId);
        if (permissions != null) {
            return completedFuture(Outcome.ok(new CallAuthentication(permissions, OptionalLong.empty())));
        }
        TokenValidator tokens = authenticator.tokens();
        String token = AuthorizationHeader.bearerToken(authorization);
        if (tokens != null && token != null) {
            CompletableFuture<VerifiedToken> check = tokens.validate(token);
            return afterCheck(check, () -> admitToken(check, requestApi, requestClientId), loop);
        }
        String[] parts = AuthorizationHeader.basicParts(authorization);
        if (parts.length != 2) {
            AuditLog.authenticationFailed(source(), "The request has no credentials");
            return completedFuture(Outcome.refused(
                    ErrorCode.SASL_AUTHENTICATION_FAILED,
                    tokens != null
                            ? "This listener needs credentials: by SASL (see security.protocol), or in an authorization header such as Bearer TOKEN"
                            : "This listener needs a user's name and password: by SASL (see security.protocol), or in an"
                                    + " authorization header of the Basic kind"));
        }
        if (!authenticator.knowsItsUsers()) {
            return completedFuture(
                    Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "This broker does not know its users yet"));
        }
        CompletableFuture<Outcome<Authentication>> check = authenticator.users().checkPassword(parts[0], parts[1]);
        return afterCheck(
                check,
                () -> admit(parts[0], check.join(), requestApi, requestClientId)
                        .map(admitted -> new CallAuthentication(admitted, OptionalLong.empty())),
                loop);
    }

    private <T> CompletableFuture<T> afterCheck(CompletableFuture<?> check, Supplier<T> admission, Executor loop) {
        if (check.isDone()) {
            return completedFuture(admission.get());
        }
        CompletableFuture<T> admitted = check.handleAsync((result, failure) -> admission.get(), loop);
        lastCheck = admitted;
        return admitted;
    }

    private Outcome<CallAuthentication> admitToken(
            CompletableFuture<VerifiedToken> check, String requestApi, String requestClientId) {
        VerifiedToken token;
        try {
            token = SaslFutures.resultOf(check);
        } catch (SaslException e) {
            return refuse(e, "", requestApi, requestClientId);
        }
        authenticated.complete(null);
        return Outcome.ok(new CallAuthentication(
                permissionsOf(Caller.named(token.user(), host), requestApi, requestClientId),
                msUntil(token.expiryMs())));
    }

    private Outcome<Permissions> admit(
            String user, Outcome<Authentication> authentication, String requestApi, String requestClientId) {
        if (!authentication.isOk()) {
            return authentication.error() == ErrorCode.SASL_AUTHENTICATION_FAILED
                    ? refuse(authentication.message(), user, requestApi, requestClientId)
                    : authentication.refusal();
        }
        if (authentications.size() >= MAX_AUTHENTICATIONS && !authentications.contains(authentication.value())) {
            return refuse("At most " + MAX_AUTHENTICATIONS + " users can share a connection");
        }
        accept(authentication.value());
        return Outcome.ok(permissionsOf(Caller.named(user, host), requestApi, requestClientId));
    }

    private void renewPermissions() {
        if (permissions != null) {
            permissions = permissionsOf(permissions.caller(), api, clientId);
        }
    }

    private Permissions permissionsOf(Caller caller, String requestApi, String requestClientId) {
        return authenticator.permissionsOf(caller, sourceOf(caller.principal(), requestApi, requestClientId));
    }

    private RequestSource sourceOf(String principal, String requestApi, String requestClientId) {
        return new RequestSource(
                principal, host, authenticator.listener().name(), protocol, requestClientId, requestApi);
    }

    private void logFailure(RequestSource source, String reason) {
        authenticator.countFailure();
        authenticator.logRejection(host, reason);
        AuditLog.authenticationFailed(source, reason);
    }

    private void accept(Authentication authentication) {
        authentications.add(authentication);
        long ownMs = requireNonNull(authenticator.listener().sasl()).lifetimeMs(authentication.mechanism());
        lifetimeMs = authenticated.isDone() && ownMs == 0 ? lifetimeMs : ownMs;
        authenticated.complete(null);
    }

    private <T> Outcome<T> refuse(String reason) {
        logFailure(reason);
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    }

    private <T> Outcome<T> refuse(String reason, String claimedUser, String requestApi, String requestClientId) {
        // An unknown user name is not logged: it may be a password in the wrong field.
        boolean isKnown = authenticator.users().exists(claimedUser);
        logFailure(
                sourceOf(isKnown ? Caller.USER + claimedUser : "", requestApi, requestClientId),
                reason + (isKnown ? ", for user " + Text.quote(claimedUser) : ""));
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    }

    private <T> Outcome<T> refuse(
            SaslException failure, String claimedUser, String requestApi, String requestClientId) {
        String reason = String.valueOf(failure.getMessage());
        if (failure instanceof SaslUnavailableException) {
            authenticator.logRejection(host, reason);
            return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, reason);
        }
        return refuse(reason, claimedUser, requestApi, requestClientId);
    }

    private static OptionalLong msUntil(long timeMs) {
        return timeMs == Authentication.NEVER
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(0, timeMs - System.currentTimeMillis()));
    }

    private static @Nullable X509Certificate certificateOf(SSLSession tls) {
        try {
            return (X509Certificate) tls.getPeerCertificates()[0];
        } catch (SSLPeerUnverifiedException none) {
            return null;
        }
    }
}
