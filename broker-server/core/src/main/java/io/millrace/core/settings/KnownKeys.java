package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.security.SecurityProperties;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Sorts the keys of a node's file into those that are accepted, those that draw a warning and those that stop it. */
final class KnownKeys {
    /** These keys name classes for Kafka to load. Whoever sets one relies on it, so ignoring it draws a warning. */
    static final List<String> PLUG_INS = List.of(
            "alter.config.policy.class.name",
            "config.providers",
            "create.topic.policy.class.name",
            "kafka.metrics.reporters",
            "metric.reporters");

    private static final Pattern SECURITY_KEYS = Pattern.compile(
            "(ssl|sasl|listener\\.name|authorizer|security)\\..*|principal\\.builder\\.class"
                    + "|client\\.quota\\.callback\\.class|delegation\\.token\\.(secret|master)\\.key",
            Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    private static final String KAFKAS_PRINCIPAL_BUILDER =
            "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder";
    private static final Set<String> ALL = all();

    private KnownKeys() {}

    /**
     * Refuses unsupported security settings: serving without the intended protection is worse than not starting. Values
     * may be secrets.
     */
    static void checkSecurityKeys(SettingValues given) {
        boolean hasProviders =
                !given.texts().getOrDefault("config.providers", "").isEmpty();
        given.texts().forEach((key, text) -> {
            if (!isSecurityKey(key) || text.isEmpty() || text.equals(KAFKAS_PRINCIPAL_BUILDER)) {
                return;
            }
            NodeKey known = NodeKeys.find(key);
            if (known == null) {
                throw unsupported(key);
            }
            if (hasProviders && text.contains("${")) {
                throw new InvalidSettingException(
                        key + " refers to one of config.providers, which are not loaded; write the value itself");
            }
            known.type().parse(key, text);
        });
    }

    static InvalidSettingException unsupported(String key) {
        return new InvalidSettingException(Text.printable(key)
                + " cannot be honoured. It is misspelt or not in lower case, or it needs a plug-in, Kerberos, OAuth or"
                + " delegation tokens; the nearest known setting is " + nearest(key));
    }

    static List<String> warningsFor(SettingValues given) {
        var warnings = new ArrayList<String>();
        given.texts().forEach((key, text) -> {
            if (PLUG_INS.contains(key) && !text.isEmpty()) {
                warnings.add(key + " is ignored: Kafka's plug-ins are not loaded");
            } else if (SecurityProperties.mayBeSecret(key)) {
                warnings.add(
                        "A line that is not a setting is ignored; to continue a value, end each of its lines with a backslash");
            } else if (!ALL.contains(key) && !isSecurityKey(key)) {
                warnings.add(
                        "Unknown setting " + Text.quote(key) + " is ignored; the nearest known one is " + nearest(key));
            }
        });
        return warnings;
    }

    /** A topic-level key in a node's file is no typo, so the suggestion is its broker-level name. */
    private static String nearest(String key) {
        return TopicSettings.all().stream()
                .filter(setting -> setting.key().equals(key))
                .flatMap(setting -> setting.brokerKeys().stream())
                .findFirst()
                .orElseGet(() -> KeySuggestions.nearest(key.replaceFirst("^listener\\.name\\.[^.]*\\.", ""), ALL));
    }

    static boolean contains(String key) {
        return ALL.contains(key) || NodeKeys.find(key) != null;
    }

    static boolean isSecurityKey(String key) {
        return SECURITY_KEYS.matcher(key).matches();
    }

    private static Set<String> all() {
        var keys = new HashSet<>(NodeKeys.withoutEffect());
        keys.addAll(PLUG_INS);
        NodeKeys.all().forEach(key -> keys.add(key.name()));
        return Set.copyOf(keys);
    }
}
