package io.millrace.core.settings;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Sorts the keys of a node's file into those that are accepted, those that draw a warning and those that stop it. */
final class KnownKeys {
    /** These name classes for Kafka to load. Someone relies on each, so ignoring one deserves a word. */
    static final List<String> PLUG_INS = List.of(
            "alter.config.policy.class.name",
            "client.quota.callback.class",
            "config.providers",
            "create.topic.policy.class.name",
            "kafka.metrics.reporters",
            "metric.reporters",
            "principal.builder.class",
            "replica.selector.class",
            "security.providers");

    private static final String AUTHORIZER = "authorizer.class.name";
    private static final Pattern PROTECTION = Pattern.compile("(ssl|sasl|listener\\.name)\\..*", Pattern.DOTALL);
    private static final Set<String> ALL = all();

    private KnownKeys() {}

    /** Serving in the open what was meant to be protected is worse than not starting. Values may be secrets. */
    static void refuseProtection(Values given) {
        given.texts().forEach((key, text) -> {
            if (isProtection(key) && !text.isEmpty()) {
                throw new InvalidSettingException(Text.printable(key)
                        + " cannot be honoured: there is no TLS, SASL, authorizer or per-listener setting yet;"
                        + " remove it to run without");
            }
        });
    }

    static List<String> warningsFor(Values given) {
        var warnings = new ArrayList<String>();
        given.texts().forEach((key, text) -> {
            if (PLUG_INS.contains(key) && !text.isEmpty()) {
                warnings.add(key + " is ignored: Kafka's plug-ins are not loaded");
            } else if (!ALL.contains(key) && !isProtection(key)) {
                warnings.add(
                        "Unknown setting " + Text.quote(key) + " is ignored; the nearest known one is " + nearest(key));
            }
        });
        return warnings;
    }

    /** A topic's key in a node's file is not a slip of the finger: the node has another name for it. */
    private static String nearest(String key) {
        return TopicSettings.all().stream()
                .filter(setting -> setting.key().equals(key))
                .flatMap(setting -> setting.brokerKeys().stream())
                .findFirst()
                .orElseGet(() -> Spelling.nearest(key, ALL));
    }

    static boolean contains(String key) {
        return ALL.contains(key);
    }

    static boolean isProtection(String key) {
        String lowerCase = key.toLowerCase(Locale.ROOT);
        return lowerCase.equals(AUTHORIZER) || PROTECTION.matcher(lowerCase).matches();
    }

    private static Set<String> all() {
        var keys = new HashSet<>(NodeKeys.withoutEffect());
        keys.addAll(PLUG_INS);
        keys.add(AUTHORIZER);
        NodeKeys.all().forEach(key -> keys.add(key.name()));
        return Set.copyOf(keys);
    }
}
