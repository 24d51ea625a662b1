package io.millrace.core.settings;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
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

    /** Validates every key that is given, including those of lower precedence. */
    Optional<String> brokerDefault(SettingValues node) {
        List<String> given = brokerKeys.stream()
                .flatMap(key -> Optional.ofNullable(node.texts().get(key))
                        .map(text -> setting.type().normalise(key, inTopicUnits(key, text)))
                        .stream())
                .toList();
        return given.stream().findFirst();
    }

    /** Whether the key counts in hours or minutes what the topic's setting counts in milliseconds. */
    static boolean isCoarse(String brokerKey) {
        return brokerKey.endsWith(".hours") || brokerKey.endsWith(".minutes");
    }

    private static String inTopicUnits(String brokerKey, String text) {
        if (!isCoarse(brokerKey)) {
            return text;
        }
        TimeUnit unit = brokerKey.endsWith(".hours") ? TimeUnit.HOURS : TimeUnit.MINUTES;
        long count = ValueType.ANY_LONG.parse(brokerKey, text);
        return Long.toString(count < 0 ? count : unit.toMillis(count));
    }
}
