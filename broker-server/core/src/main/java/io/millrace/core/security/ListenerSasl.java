package io.millrace.core.security;

import static io.millrace.security.SaslMechanism.GSSAPI;
import static io.millrace.security.SaslMechanism.OAUTHBEARER;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.security.oauth.TokenValidator;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.JaasConfig;
import io.millrace.security.KerberosLogin;
import io.millrace.security.OAuthLogin;
import io.millrace.security.PasswordLogin;
import io.millrace.security.SaslLogin;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SaslPlugIns;
import io.millrace.security.SecurityProperties;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One listener's SASL settings, checked. Thread-safe. */
final class ListenerSasl {
    private static final String PLAIN_USER = "user_";

    private final NodeConfig config;
    private final String name;
    private final SecurityProperties properties;
    private final List<SaslMechanism> mechanisms;
    private final Map<String, String> plainPasswords = new HashMap<>();
    private final @Nullable SaslLogin login;
    private final @Nullable TokenValidator tokens;
    private final @Nullable KerberosAcceptor kerberos;
    private final @Nullable String fixedOwnUser;

    /** Throws {@link IllegalArgumentException}. */
    ListenerSasl(NodeConfig config, String name) {
        this.config = config;
        this.name = name;
        properties = config.propertiesOf(name);
        mechanisms = config.get(SecuritySettings.MECHANISMS, name).stream()
                .distinct()
                .map(each -> requireNonNull(SaslMechanism.named(each)))
                .toList();
        boolean accepts = ListenerSecurity.acceptsConnections(config, name);
        if (accepts) {
            if (mechanisms.isEmpty()) {
                throw properties.invalid(
                        SecuritySettings.MECHANISMS.key(),
                        "must name " + SaslMechanism.CHOICES + " for listener " + name);
            }
            mechanisms.forEach(this::readServerSettings);
        }
        tokens = accepts && mechanisms.contains(OAUTHBEARER)
                ? new TokenValidator(
                        properties.forMechanism(OAUTHBEARER), requireNonNullElse(options(OAUTHBEARER), Map.of()))
                : null;
        kerberos = accepts && mechanisms.contains(GSSAPI)
                ? new KerberosAcceptor(properties.forMechanism(GSSAPI), options(GSSAPI))
                : null;
        login = ListenerSecurity.connectsToPeers(config, name) ? readLogin() : null;
        fixedOwnUser = userOf(login);
    }

    /** Starts to fetch the keys that sign tokens, and this node's own token or ticket. */
    void start() {
        if (tokens != null) {
            tokens.keys().start();
        }
        if (login != null) {
            login.prefetch();
        }
    }

    void stop() {
        if (tokens != null) {
            tokens.keys().close();
        }
    }

    /** Null unless the listener accepts OAUTHBEARER. */
    @Nullable
    TokenValidator tokens() {
        return tokens;
    }

    /** Null unless the listener accepts GSSAPI. */
    @Nullable
    KerberosAcceptor kerberos() {
        return kerberos;
    }

    /** The user that this node's login is on this listener; null if it has none, or no token yet. */
    @Nullable
    String ownUser() {
        if (login instanceof OAuthLogin oauth && tokens != null) {
            return oauth.claim(tokens.userClaim());
        }
        return fixedOwnUser;
    }

    private @Nullable String userOf(@Nullable SaslLogin own) {
        if (own instanceof KerberosLogin gssapi && kerberos != null) {
            return kerberos.userOf(gssapi.principal());
        }
        return own instanceof PasswordLogin password ? password.user() : null;
    }

    List<SaslMechanism> mechanisms() {
        return mechanisms;
    }

    @Nullable
    String plainPassword(String user) {
        return plainPasswords.get(user);
    }

    /**
     * The credentials with which this node authenticates to other nodes; null on a listener that is only for clients.
     */
    @Nullable
    SaslLogin login() {
        return login;
    }

    /** The session lifetime, {@code connections.max.reauth.ms}; 0 for no limit. */
    long lifetimeMs(SaslMechanism mechanism) {
        return properties.forMechanism(mechanism).wholeNumber(SecuritySettings.MAX_REAUTH_MS.key(), 0);
    }

    private void readServerSettings(SaslMechanism mechanism) {
        SaslPlugIns.checkServer(properties.forMechanism(mechanism), mechanism);
        Map<String, String> options = options(mechanism);
        if (mechanism == SaslMechanism.PLAIN) {
            if (options == null) {
                throw new IllegalArgumentException(
                        properties.forMechanism(mechanism).ownName(SecuritySettings.JAAS_CONFIG.key())
                                + " must list the users, as user_NAME=\"PASSWORD\"");
            }
            options.forEach((option, value) -> {
                if (option.startsWith(PLAIN_USER)) {
                    plainPasswords.put(option.substring(PLAIN_USER.length()), value);
                }
            });
        }
    }

    private SaslLogin readLogin() {
        Setting<Optional<String>> setting = name.equals(config.controllerListenerName())
                ? SecuritySettings.CONTROLLER_MECHANISM
                : SecuritySettings.INTER_BROKER_MECHANISM;
        SaslMechanism mechanism = SaslMechanism.named(config.get(setting).orElse(""));
        if (mechanism == null
                || (ListenerSecurity.acceptsConnections(config, name) && !mechanisms.contains(mechanism))) {
            throw new IllegalArgumentException(setting + " must be a mechanism that listener " + name + " enables");
        }
        return SaslLogin.of(mechanism, properties.forMechanism(mechanism), options(mechanism));
    }

    private @Nullable Map<String, String> options(SaslMechanism mechanism) {
        return JaasConfig.options(
                properties.forMechanism(mechanism),
                SecuritySettings.JAAS_CONFIG.key(),
                mechanism,
                name.toLowerCase(Locale.ROOT) + ".KafkaServer",
                "KafkaServer");
    }
}
