package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.coordinator.Done;
import io.millrace.core.settings.Text;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.security.Mechanism;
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

/** Who is at the other end of one connection. Used only on that connection's loop. */
public final class Session {
    private static final String BASIC = "Basic ";

    /** A proxy may carry many users' calls on one connection. */
    private static final int MAX_PROOFS = 1000;

    private final Gate gate;
    private final String host;
    private final Set<Proof> proofs = new HashSet<>();
    private final CompletableFuture<Void> signedIn = new CompletableFuture<>();
    private @Nullable Rights rights;
    private long lifetimeMs;
    private CompletableFuture<?> lastCheck = completedFuture(Done.OK);

    Session(Gate gate, String host) {
        this.gate = gate;
        this.host = host;
    }

    public Gate gate() {
        return gate;
    }

    public String host() {
        return host;
    }

    /** Null until the connection itself has signed in. */
    public @Nullable Rights rights() {
        return rights;
    }

    /** Completes when the connection, or a call on it, has signed in. */
    public CompletableFuture<Void> signedIn() {
        return signedIn;
    }

    /** Completes when the passwords that calls have brought so far have been checked. */
    public CompletableFuture<?> lastCheck() {
        return lastCheck;
    }

    /** How often passwords are to be proved or checked again; 0 for never. */
    public long lifetimeMs() {
        return lifetimeMs;
    }

    /** Whether all who have signed in here could still do so. */
    public boolean isCurrent() {
        return proofs.stream().allMatch(proof -> gate.users().isCurrent(proof));
    }

    /** The connection is up, with this TLS session if any. Without SASL, that settles who it is. */
    public Outcome<Done> onConnected(@Nullable SSLSession tls) {
        if (!gate.mechanisms().isEmpty()) {
            return Done.OK;
        }
        X509Certificate certificate = tls == null ? null : certificateOf(tls);
        String user = certificate == null ? Caller.ANONYMOUS : gate.protection().userOf(certificate);
        if (user == null) {
            return refuse("no rule of ssl.principal.mapping.rules fits "
                    + Text.quote(requireNonNull(certificate)
                            .getSubjectX500Principal()
                            .getName()));
        }
        rights = gate.rightsOf(Caller.named(user, host));
        signedIn.complete(null);
        return Done.OK;
    }

    public Outcome<SaslExchange> begin(String mechanismName) {
        Mechanism mechanism = Mechanism.named(mechanismName);
        if (gate.mechanisms().isEmpty()) {
            return Outcome.refused(
                    ErrorCode.ILLEGAL_SASL_STATE,
                    "Authentication failed: this listener has no SASL; check security.protocol");
        }
        return mechanism != null && gate.mechanisms().contains(mechanism)
                ? Outcome.ok(gate.users().begin(mechanism))
                : Outcome.refused(
                        ErrorCode.UNSUPPORTED_SASL_MECHANISM,
                        "Authentication failed: this listener takes " + gate.mechanisms() + ", not "
                                + Text.quote(mechanismName));
    }

    /** Takes an exchange one step on. If that ends it well, the connection is that user's, and can be no other's. */
    public Outcome<byte[]> step(SaslExchange exchange, byte[] token) {
        byte[] answer;
        try {
            answer = exchange.answer(token);
        } catch (SaslException e) {
            return refuse(String.valueOf(e.getMessage()), exchange.claimedUser());
        }
        Proof proof = exchange.proof();
        if (proof != null) {
            var caller = Caller.named(proof.user(), host);
            if (rights != null && !rights.caller().equals(caller)) {
                return refuse("Authentication failed: a connection cannot change its user", proof.user());
            }
            rights = gate.rightsOf(caller);
            proofs.clear();
            accept(proof);
        }
        return Outcome.ok(answer);
    }

    /** For a gRPC call or an HTTP request, which may bring its own name and password in an authorization header. Completes on the loop. */
    public CompletableFuture<Outcome<Rights>> identify(@Nullable String authorization, Executor loop) {
        if (rights != null) {
            return completedFuture(Outcome.ok(rights));
        }
        String[] parts = authorization == null ? new String[0] : basicParts(authorization);
        if (parts.length != 2) {
            return completedFuture(Outcome.refused(
                    ErrorCode.SASL_AUTHENTICATION_FAILED,
                    "This listener needs a user's name and password: by SASL (see security.protocol), or in an"
                            + " authorization header of the Basic kind"));
        }
        if (!gate.knowsItsUsers()) {
            return completedFuture(
                    Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "This broker does not know its users yet"));
        }
        CompletableFuture<Outcome<Proof>> check = gate.users().checkPassword(parts[0], parts[1]);
        if (check.isDone()) {
            return check.thenApply(proof -> admit(parts[0], proof));
        }
        CompletableFuture<Outcome<Rights>> admitted = check.thenApplyAsync(proof -> admit(parts[0], proof), loop);
        lastCheck = admitted;
        return admitted;
    }

    private Outcome<Rights> admit(String user, Outcome<Proof> proof) {
        if (!proof.isOk()) {
            return proof.error() == ErrorCode.SASL_AUTHENTICATION_FAILED
                    ? refuse(proof.message(), user)
                    : proof.refusal();
        }
        if (proofs.size() >= MAX_PROOFS && !proofs.contains(proof.value())) {
            return refuse("At most " + MAX_PROOFS + " users can share a connection");
        }
        accept(proof.value());
        return Outcome.ok(gate.rightsOf(Caller.named(user, host)));
    }

    private void accept(Proof proof) {
        proofs.add(proof);
        long ownMs = requireNonNull(gate.protection().sasl()).lifetimeMs(proof.mechanism());
        lifetimeMs = signedIn.isDone() && ownMs == 0 ? lifetimeMs : ownMs;
        signedIn.complete(null);
    }

    private <T> Outcome<T> refuse(String reason) {
        gate.complain(host, reason);
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    }

    private <T> Outcome<T> refuse(String reason, String claimedUser) {
        // A name that is nobody's may be a password in the wrong field.
        gate.complain(host, reason + (gate.users().exists(claimedUser) ? ", for user " + Text.quote(claimedUser) : ""));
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
