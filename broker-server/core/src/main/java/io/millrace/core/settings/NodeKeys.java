package io.millrace.core.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.core.settings.types.ConfigEntry.DataType;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The keys that a broker describes: its own, the defaults for topics, and Kafka's that have no effect here. */
final class NodeKeys {
    private static final List<List<String>> ROWS_WITHOUT_EFFECT = readRows("keys-without-effect.txt");
    private static final Map<String, NodeKey> BY_NAME = new TreeMap<>();

    static {
        SettingDeclarations.ofNode().forEach(setting -> add(declared(setting)));
        TopicSettings.all().forEach(setting -> setting.brokerKeys().forEach(key -> add(topicDefault(setting, key))));
        ROWS_WITHOUT_EFFECT.stream().filter(row -> row.size() > 1).forEach(row -> add(fromRow(row)));
    }

    private NodeKeys() {}

    /** In order of name. */
    static Collection<NodeKey> all() {
        return BY_NAME.values();
    }

    static @Nullable NodeKey find(String name) {
        NodeKey known = BY_NAME.get(name);
        String baseName = known == null ? ListenerKeys.baseOf(name) : null;
        NodeKey base = baseName == null ? null : BY_NAME.get(baseName);
        return base == null
                ? known
                : new NodeKey(
                        name,
                        base.type(),
                        null,
                        ListenerKeys.isDynamic(base.name()) || ListenerKeys.isConnectionLimit(name),
                        base.description(),
                        List.of(name, base.name()));
    }

    /** Kafka's keys that have no effect here, including those that DescribeConfigs does not show. */
    static List<String> withoutEffect() {
        return ROWS_WITHOUT_EFFECT.stream().map(row -> row.get(0)).toList();
    }

    private static void add(NodeKey key) {
        BY_NAME.put(key.name(), key);
    }

    private static NodeKey declared(Setting<?> setting) {
        String text = setting.defaultValue() instanceof Number number ? number.toString() : setting.defaultText();
        return new NodeKey(
                setting.key(),
                setting.type(),
                text.isEmpty() ? null : text,
                setting.isDynamic(),
                setting.description(),
                List.of(setting.key()));
    }

    /**
     * Of several keys for one setting, the last carries the default, and only the first is dynamic.
     */
    private static NodeKey topicDefault(TopicSetting topicSetting, String key) {
        Setting<?> setting = topicSetting.setting();
        List<String> family = topicSetting.brokerKeys();
        String text = key.equals(family.get(family.size() - 1)) ? setting.defaultText() : null;
        if (key.endsWith(".hours")) {
            text = Long.toString(TimeUnit.MILLISECONDS.toHours(Long.parseLong(setting.defaultText())));
        }
        boolean coarse = TopicSetting.isCoarse(key);
        return new NodeKey(
                key,
                coarse ? ValueType.ANY_LONG.shownAs(DataType.INT) : setting.type(),
                text,
                key.equals(family.get(0)),
                "The default of the topic setting `" + setting.key() + "`. " + setting.description(),
                family);
    }

    private static NodeKey fromRow(List<String> row) {
        DataType kind = DataType.valueOf(row.get(1));
        ValueType<?> type = switch (kind) {
            case BOOLEAN -> ValueType.BOOLEAN;
            case INT, SHORT -> ValueType.intFrom(0);
            case LONG -> ValueType.longFrom(0);
            case DOUBLE -> ValueType.NUMBER;
            case LIST -> ValueType.LIST;
            case STRING, PASSWORD, UNKNOWN -> ValueType.TEXT;
        };
        return new NodeKey(
                row.get(0),
                type.shownAs(kind),
                row.size() > 3 ? row.get(3) : null,
                row.get(2).equals("dynamic"),
                Setting.NO_EFFECT,
                List.of(row.get(0)));
    }

    private static List<List<String>> readRows(String resource) {
        try (InputStream in = requireNonNull(NodeKeys.class.getResourceAsStream(resource), resource)) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> List.of(line.split(" ", -1)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
