package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.SecurityProtocol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a file's security keys. One that bears on a listener of this node is honoured, or else it stops the start:
 * serving without the intended protection is worse than not starting. One that bears on none is idle, whatever its value.
 */
final class SecurityKeys {
    private static final Pattern SECURITY_KEY = Pattern.compile(
            "(ssl|sasl|listener\\.name|authorizer|security)\\..*|principal\\.builder\\.class|client\\.quota\\.callback\\.class",
            Pattern.DOTALL | Pattern.CASE_INSENSITIVE);

    /** Unlike {@link ListenerKeys}, it takes apart keys that a listener cannot have here. */
    private static final Pattern OF_LISTENER = Pattern.compile(
            "listener\\.name\\.(?<listener>.+?)\\.(?:(?<mechanism>plain|scram-sha-256|scram-sha-512|gssapi|oauthbearer)\\.)?"
                    + "(?<key>(?:ssl|sasl|connections?|max|num|principal|security|socket)\\..*)");

    /** Start scripts of container images read these, and leave them in the file. Two are a client's. Kafka reads none. */
    private static final Pattern LEFT_OVER = Pattern.compile(
            "ssl\\.(keystore|truststore|key)\\.(filename|credentials)|sasl\\.mechanism|security\\.protocol");

    /** The classes that Kafka uses when the key is not set. Millrace does what they do. */
    private static final Map<String, String> DEFAULT_CLASSES = Map.of(
            "principal.builder.class", "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder",
            "ssl.engine.factory.class", "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory",
            "sasl.login.class", "org.apache.kafka.common.security.authenticator.DefaultLogin");

    /** Kafka's keys that name a class for it to load, and that nothing here stands in for. */
    static final List<String> PLUG_INS = List.of(
            "client.quota.callback.class",
            "principal.builder.class",
            "sasl.client.callback.handler.class",
            "sasl.login.class",
            "security.providers",
            "ssl.engine.factory.class");

    private final SettingValues values;
    private final Map<String, SecurityProtocol> protocols;
    private final String interBrokerListener;

    /** {@code protocols} has the listeners that the node opens or connects to. */
    SecurityKeys(SettingValues values, Map<String, SecurityProtocol> protocols, String interBrokerListener) {
        this.values = values;
        this.protocols = protocols;
        this.interBrokerListener = interBrokerListener;
    }

    static boolean isSecurityKey(String key) {
        return SECURITY_KEY.matcher(key).matches();
    }

    /** The key without the prefix that names a listener and a mechanism. */
    static String baseOf(String key) {
        Matcher parts = OF_LISTENER.matcher(key);
        return parts.matches() ? parts.group("key") : key;
    }

    /** Whether the key is no misspelling, although it may not be declared. */
    static boolean isFamiliar(String key) {
        String base = baseOf(key);
        return LEFT_OVER.matcher(base).matches() || DEFAULT_CLASSES.containsKey(base) || PLUG_INS.contains(base);
    }

    /** The settings without the idle keys whose values cannot be used. Throws one refusal for all that are not idle. */
    SettingValues withoutIdleKeys() {
        var kept = new HashMap<>(values.texts());
        var refusals = new ArrayList<String>();
        values.texts().forEach((key, text) -> {
            String refusal = isSecurityKey(key) ? refusalOf(key, text) : null;
            if (refusal != null && !isIdle(key, text)) {
                refusals.add(refusal);
            } else if (refusal != null && NodeKeys.find(key) != null) {
                kept.remove(key);
            }
        });
        if (!refusals.isEmpty()) {
            throw new InvalidSettingException(String.join("; ", refusals));
        }
        return values.withTexts(kept);
    }

    private @Nullable String refusalOf(String key, String text) {
        NodeKey known = NodeKeys.find(key);
        String listener = ListenerKeys.listenerOf(key);
        if (text.isEmpty() && (known == null || listener != null)) {
            return null;
        }
        if (known == null) {
            return Text.printable(key) + " cannot be honoured: "
                    + (PLUG_INS.contains(baseOf(key))
                            ? "Kafka's plug-ins are not loaded"
                            : "it is misspelt or not in lower case, and the nearest known setting is "
                                    + KnownKeys.nearest(key));
        }
        if (listener != null && !isNamed(listener)) {
            // With its name misspelt, a listener would run without the settings that were meant for it.
            return Text.printable(key) + " is for a listener that " + BrokerSettings.LISTENER_SECURITY_PROTOCOL_MAP
                    + " does not name";
        }
        try {
            known.type().parse(key, text);
            return null;
        } catch (InvalidSettingException e) {
            return e.getMessage();
        }
    }

    private boolean isIdle(String givenKey, String text) {
        String key = givenKey.toLowerCase(Locale.ROOT);
        String base = baseOf(key);
        if (LEFT_OVER.matcher(base).matches()
                || text.equals(DEFAULT_CLASSES.get(base))
                || KeysWithoutEffect.has(base)) {
            return true;
        }
        Matcher parts = OF_LISTENER.matcher(key);
        if (!parts.matches()) {
            return protocols.keySet().stream().noneMatch(listener -> bearsOn(listener, null, key));
        }
        String named = parts.group("listener").toUpperCase(Locale.ROOT);
        // A name that the file does not know may be meant for any listener.
        return protocols.keySet().stream()
                .filter(listener -> listener.equals(named) || !isNamed(named))
                .noneMatch(listener -> bearsOn(listener, parts.group("mechanism"), base));
    }

    private boolean bearsOn(String listener, @Nullable String mechanism, String key) {
        SecurityProtocol protocol = Objects.requireNonNull(protocols.get(listener));
        if (key.startsWith("ssl.")) {
            return protocol.hasTls();
        }
        if (key.startsWith("sasl.") || mechanism != null) {
            return protocol.hasSasl() && bearsOnSasl(listener, mechanism, key);
        }
        if (key.startsWith("security.")) {
            return protocol != SecurityProtocol.PLAINTEXT;
        }
        return !key.matches("(num|socket)\\..*|connections\\.max\\.idle\\.ms");
    }

    private boolean bearsOnSasl(String listener, @Nullable String mechanism, String key) {
        if (key.equals(SecuritySettings.INTER_BROKER_MECHANISM.key())) {
            return listener.equals(interBrokerListener);
        }
        if (key.equals(SecuritySettings.CONTROLLER_MECHANISM.key())) {
            return isOfControllers(listener);
        }
        if (key.startsWith("sasl.kerberos.")) {
            return uses(listener, "gssapi");
        }
        if (key.startsWith("sasl.oauthbearer.")) {
            return uses(listener, "oauthbearer");
        }
        return mechanism == null || uses(listener, mechanism);
    }

    /** Whether the listener accepts the mechanism, or the node authenticates with it there. */
    private boolean uses(String listener, String mechanism) {
        String enabled = values.texts()
                .getOrDefault(
                        ListenerKeys.prefixOf(listener) + SecuritySettings.MECHANISMS.key(),
                        textOf(SecuritySettings.MECHANISMS));
        return Text.splitAtCommas(enabled).stream().anyMatch(mechanism::equalsIgnoreCase)
                || (isOfControllers(listener)
                        && textOf(SecuritySettings.CONTROLLER_MECHANISM).equalsIgnoreCase(mechanism));
    }

    private String textOf(Setting<?> setting) {
        return values.texts().getOrDefault(setting.key(), setting.defaultText());
    }

    private boolean isOfControllers(String listener) {
        return values.get(BrokerSettings.CONTROLLER_LISTENER_NAMES).contains(listener);
    }

    private boolean isNamed(String listener) {
        return isOfControllers(listener)
                || values.get(BrokerSettings.LISTENER_SECURITY_PROTOCOL_MAP).containsKey(listener);
    }
}
