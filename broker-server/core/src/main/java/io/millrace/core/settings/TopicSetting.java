package io.millrace.core.settings;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * A topic's setting and where its default comes from.
 *
 * @param brokerKeys the node's keys that change the default; the first one given wins
 */
record TopicSetting(Setting<?> setting, List<String> brokerKeys, boolean hasEffect) {
    String key() {
        return setting.key();
    }

    /** Checks a value, and spells it the one way in which it is stored and shown. */
    String normalise(String givenKey, String text) {
        Object value = setting.type().parse(givenKey, text);
        return value instanceof List<?> items
                ? String.join(
                        ",", items.stream().map(String::valueOf).distinct().toList())
                : value.toString();
    }

    /** Checks every key that is given, also those that lose. */
    Optional<String> brokerDefault(Values node) {
        List<String> given = brokerKeys.stream()
                .flatMap(key ->
                        Optional.ofNullable(node.texts().get(key))
                                .map(text -> normalise(key, inTopicUnits(key, text)))
                                .stream())
                .toList();
        return given.stream().findFirst();
    }

    private static String inTopicUnits(String brokerKey, String text) {
        if (!brokerKey.endsWith(".hours") && !brokerKey.endsWith(".minutes")) {
            return text;
        }
        TimeUnit unit = brokerKey.endsWith(".hours") ? TimeUnit.HOURS : TimeUnit.MINUTES;
        long count = ValueType.ANY_LONG.parse(brokerKey, text);
        return Long.toString(count < 0 ? count : unit.toMillis(count));
    }
}
