package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import java.util.Locale;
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

    /** As Kafka describes a value, which is from its parsed form. Text that does not parse is shown as it is. */
    String described(String text) {
        try {
            return switch (type.kind()) {
                case BOOLEAN -> text.toLowerCase(Locale.ROOT);
                case SHORT, INT, LONG -> Long.toString(Long.parseLong(text));
                case DOUBLE -> Double.toString(Double.parseDouble(text));
                case LIST -> String.join(",", Text.splitAtCommas(text));
                case STRING, PASSWORD, UNKNOWN -> text;
            };
        } catch (NumberFormatException e) {
            return text;
        }
    }

    boolean accepts(String text) {
        try {
            type.parse(name, text);
            return true;
        } catch (InvalidSettingException e) {
            return false;
        }
    }
}
