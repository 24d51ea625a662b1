package io.millrace.core.settings;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Collects the node's settings of one area, in the order in which the manual lists them. */
final class SettingDeclarations {
    private final List<Setting<?>> settings = new ArrayList<>();

    /** Every setting of a node, apart from the defaults for topics. */
    static List<Setting<?>> ofNode() {
        return Stream.of(
                        BrokerSettings.DECLARED,
                        ConnectionSettings.DECLARED,
                        SecuritySettings.DECLARED,
                        SaslSettings.DECLARED,
                        CleanerSettings.DECLARED,
                        BalancerSettings.DECLARED,
                        LogDirSettings.DECLARED,
                        RemoteSettings.DECLARED,
                        GroupSettings.DECLARED,
                        ShareSettings.DECLARED,
                        TransactionSettings.DECLARED)
                .flatMap(area -> area.settings.stream())
                .toList();
    }

    <T> Setting<T> add(String key, ValueType<T> type, String defaultText, String description) {
        return add(new Setting<>(key, type, defaultText, description));
    }

    /** Only for a setting whose readers pick up a change while the broker runs. */
    <T> Setting<T> addDynamic(String key, ValueType<T> type, String defaultText, String description) {
        return add(new Setting<>(key, type, defaultText, type.parse(key, defaultText), description, true));
    }

    <T> Setting<T> add(Setting<T> setting) {
        settings.add(setting);
        return setting;
    }
}
