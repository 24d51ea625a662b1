package io.millrace.core.security;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.JaasConfig;
import io.millrace.security.SaslLogin;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SecurityProperties;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One listener's SASL settings, checked. Immutable. */
final class ListenerSasl {
    private static final String PLAIN_USER = "user_";

    private final NodeConfig config;
    private final String name;
    private final SecurityProperties properties;
    private final List<SaslMechanism> mechanisms;
    private final Map<String, String> plainPasswords = new HashMap<>();
    private final @Nullable SaslLogin login;

    /** Throws {@link IllegalArgumentException}. */
    ListenerSasl(NodeConfig config, String name) {
        this.config = config;
        this.name = name;
        properties = config.propertiesOf(name);
        mechanisms = config.get(SecuritySettings.MECHANISMS, name).stream()
                .distinct()
                .map(each -> requireNonNull(SaslMechanism.named(each)))
                .toList();
        if (ListenerSecurity.acceptsConnections(config, name)) {
            if (mechanisms.isEmpty()) {
                throw properties.invalid(
                        SecuritySettings.MECHANISMS.key(),
                        "must name " + SaslMechanism.CHOICES + " for listener " + name);
            }
            mechanisms.forEach(this::readUsers);
        }
        login = ListenerSecurity.connectsToPeers(config, name) ? readLogin() : null;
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
        return Long.parseLong(
                requireNonNullElse(properties.find(keyFor(mechanism, SecuritySettings.MAX_REAUTH_MS)), "0"));
    }

    private void readUsers(SaslMechanism mechanism) {
        Map<String, String> options = options(mechanism);
        if (mechanism == SaslMechanism.PLAIN) {
            if (options == null) {
                throw new IllegalArgumentException(
                        jaasKey(mechanism) + " must list the users, as user_NAME=\"PASSWORD\"");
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
        SaslLogin own = SaslLogin.of(mechanism, options(mechanism));
        if (own == null) {
            throw new IllegalArgumentException(
                    jaasKey(mechanism) + " must give the username and password that this node authenticates with");
        }
        return own;
    }

    private @Nullable Map<String, String> options(SaslMechanism mechanism) {
        return JaasConfig.options(
                properties,
                keyFor(mechanism, SecuritySettings.JAAS_CONFIG),
                mechanism,
                name.toLowerCase(Locale.ROOT) + ".KafkaServer",
                "KafkaServer");
    }

    private String jaasKey(SaslMechanism mechanism) {
        return properties.ownName(ownKey(mechanism, SecuritySettings.JAAS_CONFIG));
    }

    private String keyFor(SaslMechanism mechanism, Setting<?> setting) {
        return properties.find(ownKey(mechanism, setting)) == null ? setting.key() : ownKey(mechanism, setting);
    }

    private static String ownKey(SaslMechanism mechanism, Setting<?> setting) {
        return mechanism.toString().toLowerCase(Locale.ROOT) + "." + setting.key();
    }
}
