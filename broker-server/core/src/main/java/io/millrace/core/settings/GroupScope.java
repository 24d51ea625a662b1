package io.millrace.core.settings;

import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.InvalidSettingException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The settings of one group. */
final class GroupScope extends ConfigScope {
    private static final GroupSetting<Integer> HEARTBEAT_INTERVAL_MS = GroupSetting.bounded(
            "consumer.heartbeat.interval.ms",
            GroupSettings.CONSUMER_HEARTBEAT_INTERVAL_MS,
            GroupSettings.CONSUMER_MIN_HEARTBEAT_INTERVAL_MS,
            GroupSettings.CONSUMER_MAX_HEARTBEAT_INTERVAL_MS);
    private static final GroupSetting<Integer> SESSION_TIMEOUT_MS = GroupSetting.bounded(
            "consumer.session.timeout.ms",
            GroupSettings.CONSUMER_SESSION_TIMEOUT_MS,
            GroupSettings.CONSUMER_MIN_SESSION_TIMEOUT_MS,
            GroupSettings.CONSUMER_MAX_SESSION_TIMEOUT_MS);
    private static final Map<String, GroupSetting<?>> ALL = new TreeMap<>();

    static {
        Stream.concat(Stream.of(HEARTBEAT_INTERVAL_MS, SESSION_TIMEOUT_MS), ShareConfig.SETTINGS.stream())
                .forEach(setting -> ALL.put(setting.key(), setting));
    }

    private final NodeConfig node;

    GroupScope(NodeConfig node) {
        this.node = node;
    }

    static boolean has(String key) {
        return ALL.containsKey(key);
    }

    static GroupConfig resolve(NodeConfig node, Map<String, String> overrides) {
        return new GroupConfig(
                SESSION_TIMEOUT_MS.valueFor(node, overrides), HEARTBEAT_INTERVAL_MS.valueFor(node, overrides));
    }

    @Override
    public List<ConfigEntry> describe(Map<String, String> overrides) {
        return ALL.values().stream()
                .map(setting -> setting.describe(node, overrides))
                .toList();
    }

    @Override
    String normalise(String key, String text) {
        GroupSetting<?> setting = ALL.get(key);
        if (setting == null) {
            throw new InvalidSettingException("Unknown group config name: " + Text.printable(key) + " (a group has "
                    + String.join(", ", ALL.keySet()) + ")");
        }
        return setting.allowed().apply(node).normalise(key, text);
    }

    @Override
    void checkConsistent(Map<String, String> overrides) {
        checkOrder(HEARTBEAT_INTERVAL_MS, SESSION_TIMEOUT_MS, false, overrides);
        checkOrder(ShareSettings.HEARTBEAT_INTERVAL_MS, ShareSettings.SESSION_TIMEOUT_MS, false, overrides);
        checkOrder(ShareConfig.RETRY_BACKOFF_MS, ShareConfig.RETRY_BACKOFF_MAX_MS, true, overrides);
    }

    private void checkOrder(
            GroupSetting<? extends Number> lower,
            GroupSetting<? extends Number> upper,
            boolean mayBeEqual,
            Map<String, String> overrides) {
        long low = lower.valueFor(node, overrides).longValue();
        long high = upper.valueFor(node, overrides).longValue();
        boolean isGiven = overrides.containsKey(lower.key()) || overrides.containsKey(upper.key());
        if (isGiven && (low > high || (low == high && !mayBeEqual))) {
            throw new InvalidSettingException(lower.key() + " (" + low + ") must be "
                    + (mayBeEqual ? "at most " : "below ") + upper.key() + " (" + high + ")");
        }
    }
}
