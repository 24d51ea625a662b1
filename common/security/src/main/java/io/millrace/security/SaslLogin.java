package io.millrace.security;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The credentials with which a client, or a node, authenticates. Thread-safe. */
public abstract sealed class SaslLogin permits PasswordLogin, OAuthLogin, KerberosLogin {
    static final String JAAS_CONFIG = "sasl.jaas.config";

    SaslLogin() {}

    /**
     * Checks the settings and the files that they name, but calls no server. Throws {@link IllegalArgumentException}.
     *
     * @param options those of the mechanism's login module; null if there is none
     */
    public static SaslLogin of(
            SaslMechanism mechanism, SecurityProperties properties, @Nullable Map<String, String> options) {
        SaslPlugIns.checkLogin(properties, mechanism);
        Map<String, String> given = requireNonNullElse(options, Map.of());
        return switch (mechanism) {
            case PLAIN, SCRAM_SHA_256, SCRAM_SHA_512 -> PasswordLogin.ofOptions(mechanism, properties, given);
            case OAUTHBEARER -> new OAuthLogin(properties, given);
            case GSSAPI -> new KerberosLogin(properties, new KerberosModule(properties, options));
        };
    }

    public abstract SaslMechanism mechanism();

    /** Starts to fetch the token or ticket, if there is one, so that the first connection need not wait for it. */
    public void prefetch() {}

    /** For a connection to this host. */
    public abstract SaslClientExchange newExchange(String host);
}
