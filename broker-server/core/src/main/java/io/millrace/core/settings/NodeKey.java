package io.millrace.core.settings;

import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of a node's keys, as DescribeConfigs shows it.
 *
 * @param dynamic whether it can be changed while the broker runs
 * @param synonyms the keys that set the same thing, in order of precedence
 */
record NodeKey(
        String name,
        ValueType<?> type,
        @Nullable String defaultText,
        boolean dynamic,
        String description,
        List<String> synonyms) {

    boolean accepts(String text) {
        try {
            type.parse(name, text);
            return true;
        } catch (InvalidSettingException e) {
            return false;
        }
    }
}
