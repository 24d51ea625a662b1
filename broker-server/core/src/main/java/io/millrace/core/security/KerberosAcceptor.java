package io.millrace.core.security;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Text;
import io.millrace.security.KerberosModule;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SecurityProperties;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.regex.PatternSyntaxException;
import javax.security.auth.Subject;
import javax.security.auth.callback.Callback;
import javax.security.sasl.AuthorizeCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.jspecify.annotations.Nullable;

/** Accepts SASL/GSSAPI (RFC 4752) on one listener, with the keys of its keytab. It never calls the KDC. Thread-safe. */
final class KerberosAcceptor {
    private static final String RULES = "sasl.kerberos.principal.to.local.rules";

    private final Subject keys;
    private final String serviceName;
    private final KerberosRules rules;

    /** The JDK reads the keytab again whenever it has changed, which must not hold up a shard. */
    private final Executor acceptor = SaslFutures.newPool("millrace-gssapi", 2);

    /** Reads files, and throws {@link IllegalArgumentException}. */
    KerberosAcceptor(SecurityProperties properties, @Nullable Map<String, String> options) {
        var module = new KerberosModule(properties, options);
        keys = module.loginAsAcceptor();
        String firstPart = module.principal().split("[/@]", 2)[0];
        serviceName = firstPart.equals("*")
                ? requireNonNullElse(properties.find("sasl.kerberos.service.name"), "kafka")
                : firstPart;
        try {
            List<String> texts = properties.list(RULES, "");
            rules = new KerberosRules(texts.isEmpty() ? List.of("DEFAULT") : texts, KerberosModule.defaultRealm());
        } catch (IllegalArgumentException e) {
            throw properties.invalid(
                    RULES,
                    e instanceof PatternSyntaxException syntax
                            ? "has a malformed pattern: " + syntax.getDescription()
                            : String.valueOf(e.getMessage()));
        }
    }

    SaslExchange begin() {
        return new Exchange();
    }

    /** Null if no rule fits. A principal without a realm is in the default realm. */
    @Nullable
    String userOf(String principal) {
        return rules.userOf(principal.contains("@") ? principal : principal + "@" + KerberosModule.defaultRealm());
    }

    /** As in Kafka, the authorization id is ignored: the user is whom the ticket names. */
    private static void authorize(Callback[] callbacks) {
        for (Callback callback : callbacks) {
            if (callback instanceof AuthorizeCallback request) {
                request.setAuthorized(true);
                request.setAuthorizedID(request.getAuthenticationID());
            }
        }
    }

    private final class Exchange implements SaslExchange {
        private volatile @Nullable SaslServer server;
        private volatile @Nullable Authentication authentication;

        @Override
        public CompletableFuture<byte[]> evaluateResponse(byte[] token) {
            return SaslFutures.on(acceptor, () -> evaluate(token));
        }

        @Override
        public @Nullable Authentication authentication() {
            return authentication;
        }

        private byte[] evaluate(byte[] token) throws SaslException {
            SaslServer started = server == null
                    ? KerberosModule.callAs(
                            keys,
                            () -> Sasl.createSaslServer(
                                    "GSSAPI", serviceName, null, Map.of(), KerberosAcceptor::authorize))
                    : server;
            server = started;
            byte[] challenge =
                    KerberosModule.callAs(keys, () -> requireNonNullElse(started.evaluateResponse(token), new byte[0]));
            if (started.isComplete()) {
                String principal = started.getAuthorizationID();
                started.dispose();
                String user = userOf(principal);
                if (user == null) {
                    throw new SaslException("Authentication failed: no rule of " + RULES + " gives a user for "
                            + Text.quote(principal));
                }
                authentication = new Authentication(user, SaslMechanism.GSSAPI, null);
            }
            return challenge;
        }
    }
}
