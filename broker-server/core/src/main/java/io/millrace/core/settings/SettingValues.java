package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.ResolvedSettings;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** Settings as they were given, with surrounding whitespace stripped. */
final class SettingValues {
    private final Map<String, String> texts = new TreeMap<>();

    private final ResolvedSettings variables;

    SettingValues(Map<String, String> given) {
        this(given, new ResolvedSettings(Map.of()));
    }

    private SettingValues(Map<String, String> given, ResolvedSettings variables) {
        given.forEach((key, text) -> texts.put(Text.strip(key), Text.strip(text)));
        this.variables = variables;
    }

    /** With the variables of config providers resolved. Reads files. */
    SettingValues resolved() {
        ResolvedSettings resolved;
        try {
            resolved = new ResolvedSettings(texts);
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(String.valueOf(e.getMessage()));
        }
        return new SettingValues(resolved.values(), resolved);
    }

    SettingValues withTexts(Map<String, String> other) {
        return new SettingValues(other, variables);
    }

    /** Tells which values came from config providers, and hides those. */
    ResolvedSettings variables() {
        return variables;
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
