package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import java.util.Map;

/** The settings of one group. */
final class GroupScope extends ConfigScope {
    /** A group's setting, with the node's settings that give its default and its bounds. */
    private record GroupSetting(String key, Setting<Integer> inherited, Setting<Integer> min, Setting<Integer> max) {
        int valueFor(NodeConfig node, Map<String, String> overrides) {
            String text = overrides.get(key);
            return text == null ? node.get(inherited) : Integer.parseInt(text);
        }
    }

    private static final GroupSetting HEARTBEAT_INTERVAL_MS = new GroupSetting(
            "consumer.heartbeat.interval.ms",
            GroupSettings.CONSUMER_HEARTBEAT_INTERVAL_MS,
            GroupSettings.CONSUMER_MIN_HEARTBEAT_INTERVAL_MS,
            GroupSettings.CONSUMER_MAX_HEARTBEAT_INTERVAL_MS);
    private static final GroupSetting SESSION_TIMEOUT_MS = new GroupSetting(
            "consumer.session.timeout.ms",
            GroupSettings.CONSUMER_SESSION_TIMEOUT_MS,
            GroupSettings.CONSUMER_MIN_SESSION_TIMEOUT_MS,
            GroupSettings.CONSUMER_MAX_SESSION_TIMEOUT_MS);
    private static final List<GroupSetting> ALL = List.of(HEARTBEAT_INTERVAL_MS, SESSION_TIMEOUT_MS);

    private final NodeConfig node;

    GroupScope(NodeConfig node) {
        this.node = node;
    }

    static boolean has(String key) {
        return ALL.stream().anyMatch(setting -> setting.key().equals(key));
    }

    static GroupConfig resolve(NodeConfig node, Map<String, String> overrides) {
        return new GroupConfig(
                SESSION_TIMEOUT_MS.valueFor(node, overrides), HEARTBEAT_INTERVAL_MS.valueFor(node, overrides));
    }

    @Override
    public List<ConfigEntry> describe(Map<String, String> overrides) {
        return ALL.stream().map(setting -> entry(setting, overrides)).toList();
    }

    @Override
    String normalise(String key, String text) {
        GroupSetting setting = ALL.stream()
                .filter(each -> each.key().equals(key))
                .findAny()
                .orElseThrow(() -> new InvalidSettingException("Unknown group config name: " + Text.printable(key)
                        + " (a group has " + SESSION_TIMEOUT_MS.key() + " and " + HEARTBEAT_INTERVAL_MS.key() + ")"));
        return ValueType.intBetween(node.get(setting.min()), node.get(setting.max()))
                .normalise(key, text);
    }

    @Override
    void checkConsistent(Map<String, String> overrides) {
        GroupConfig config = resolve(node, overrides);
        if (!overrides.isEmpty() && config.heartbeatIntervalMs() >= config.sessionTimeoutMs()) {
            throw new InvalidSettingException(HEARTBEAT_INTERVAL_MS.key() + " (" + config.heartbeatIntervalMs()
                    + ") must be below " + SESSION_TIMEOUT_MS.key() + " (" + config.sessionTimeoutMs() + ")");
        }
    }

    private ConfigEntry entry(GroupSetting setting, Map<String, String> overrides) {
        String text = Integer.toString(setting.valueFor(node, overrides));
        List<Synonym> synonyms =
                node.layers().synonyms(List.of(setting.inherited().key()));
        if (overrides.containsKey(setting.key())) {
            synonyms.add(0, new Synonym(setting.key(), text, Source.GROUP));
        }
        return new ConfigEntry(
                setting.key(),
                text,
                synonyms.get(0).source(),
                ConfigEntry.DataType.INT,
                false,
                setting.inherited().description(),
                synonyms);
    }
}
