package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.Setting;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** Settings as they were given, with surrounding whitespace stripped. */
final class SettingValues {
    private final Map<String, String> texts = new TreeMap<>();

    SettingValues(Map<String, String> given) {
        given.forEach((key, text) -> texts.put(Text.strip(key), Text.strip(text)));
    }

    <T> T get(Setting<T> setting) {
        String text = texts.get(setting.key());
        return text == null ? setting.defaultValue() : setting.parse(text);
    }

    boolean isGiven(Setting<?> setting) {
        return texts.containsKey(setting.key());
    }

    Map<String, String> texts() {
        return Collections.unmodifiableMap(texts);
    }
}
