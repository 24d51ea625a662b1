package io.millrace.core.settings;

import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sources of a node's settings, by precedence: dynamic broker configs, dynamic cluster configs, and its file. */
record ConfigLayers(Map<String, String> broker, Map<String, String> cluster, SettingValues file) {
    /** The effective value of each key. */
    SettingValues merged() {
        var texts = new HashMap<>(file.texts());
        Stream.of(cluster, broker).flatMap(layer -> layer.entrySet().stream()).forEach(entry -> {
            // The value was validated when it was stored, but perhaps by a release that did not know the key.
            NodeKey key = NodeKeys.find(entry.getKey());
            if (key != null && key.dynamic() && key.accepts(entry.getValue())) {
                texts.put(key.name(), entry.getValue());
            }
        });
        return new SettingValues(texts);
    }

    /** Every value that these keys have, in order of precedence. */
    List<Synonym> synonyms(List<String> family) {
        var found = new ArrayList<Synonym>();
        for (String name : family) {
            NodeKey key = NodeKeys.find(name);
            add(found, name, broker.get(name), Source.BROKER);
            add(found, name, cluster.get(name), Source.CLUSTER);
            String inFile = file.texts().get(name);
            add(found, name, inFile == null || key == null ? inFile : key.described(inFile), Source.FILE);
            add(found, name, key == null ? null : key.defaultText(), Source.DEFAULT);
        }
        return found;
    }

    private static void add(List<Synonym> found, String name, @Nullable String text, Source source) {
        if (text != null) {
            found.add(new Synonym(name, text, source));
        }
    }
}
