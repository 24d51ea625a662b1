package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.security.ResolvedSettings;
import io.millrace.security.SecurityProperties;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Tells the keys of a node's file that are known from those that are not, and warns of all that are ignored. */
final class KnownKeys {
    private static final Set<String> ALL = all();

    private KnownKeys() {}

    /** One warning for each unknown key, and one for all of Kafka's settings that would matter. It shows no value. */
    static List<String> warningsFor(SettingValues given) {
        var warnings = new ArrayList<String>();
        var ignored = new TreeMap<String, List<String>>();
        BiConsumer<String, String> ignore = (key, reason) ->
                ignored.computeIfAbsent(reason, any -> new ArrayList<>()).add(Text.printable(key));
        given.variables()
                .unknownProviders()
                .forEach(key -> ignore.accept(key, "Only Kafka's own three config providers are there"));
        given.texts().forEach((key, text) -> {
            if (KeysWithoutEffect.wouldMatter(key, text)) {
                ignore.accept(key, KeysWithoutEffect.reasonFor(key).text());
            } else if (ZooKeeperFile.isKey(key)) {
                ignore.accept(key, "There is no ZooKeeper");
            } else if (SecurityProperties.mayBeSecret(key)) {
                warnings.add(
                        "A line that is not a setting is ignored; to continue a value, end each of its lines with a backslash");
            } else if (!contains(SecurityKeys.baseOf(key)) && !contains(key) && !SecurityKeys.isFamiliar(key)) {
                warnings.add(
                        "Unknown setting " + Text.quote(key) + " is ignored; the nearest known one is " + nearest(key));
            }
        });
        if (!ignored.isEmpty()) {
            warnings.add(ignored.entrySet().stream()
                    .map(keys -> String.join(", ", keys.getValue()) + " (" + keys.getKey() + ")")
                    .collect(Collectors.joining("; ", "These settings are ignored: ", "")));
        }
        return warnings;
    }

    /** A topic-level key in a node's file is no typo, so the suggestion is its broker-level name. */
    static String nearest(String key) {
        return TopicSettings.all().stream()
                .filter(setting -> setting.key().equals(key))
                .flatMap(setting -> setting.brokerKeys().stream())
                .findFirst()
                .orElseGet(() -> KeySuggestions.nearest(key.replaceFirst("^listener\\.name\\.[^.]*\\.", ""), ALL));
    }

    static boolean contains(String key) {
        return ALL.contains(key) || NodeKeys.find(key) != null || ResolvedSettings.isProviderKey(key);
    }

    private static Set<String> all() {
        var keys = new HashSet<>(NodeKeys.withoutEffect());
        NodeKeys.all().forEach(key -> keys.add(key.name()));
        return Set.copyOf(keys);
    }
}
