package io.millrace.core.settings;

import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A setting that a group can be given.
 *
 * @param base the node's setting that gives the default; or, under the same key, a setting that only groups have
 * @param allowed the values that a node accepts for a group
 */
record GroupSetting<T>(String key, Setting<T> base, Function<NodeConfig, ValueType<T>> allowed) {

    static GroupSetting<Integer> bounded(
            String key, Setting<Integer> inherited, Setting<Integer> min, Setting<Integer> max) {
        return new GroupSetting<>(key, inherited, node -> ValueType.intBetween(node.get(min), node.get(max)));
    }

    static <T> GroupSetting<T> of(String key, ValueType<T> type, String defaultText, String description) {
        return new GroupSetting<>(key, new Setting<>(key, type, defaultText, description), node -> type);
    }

    T valueFor(NodeConfig node, Map<String, String> overrides) {
        String text = overrides.get(key);
        if (text != null) {
            return base.parse(text);
        }
        return isInherited() ? node.get(base) : base.defaultValue();
    }

    ConfigEntry describe(NodeConfig node, Map<String, String> overrides) {
        String text = String.valueOf(valueFor(node, overrides));
        List<Synonym> synonyms = isInherited()
                ? node.layers().synonyms(List.of(base.key()))
                : new ArrayList<>(List.of(new Synonym(key, base.defaultText(), Source.DEFAULT)));
        if (overrides.containsKey(key)) {
            synonyms.add(0, new Synonym(key, text, Source.GROUP));
        }
        return new ConfigEntry(
                key, text, synonyms.get(0).source(), base.type().kind(), false, base.description(), synonyms);
    }

    private boolean isInherited() {
        return !key.equals(base.key());
    }
}
