package io.millrace.core.settings;

import io.millrace.core.settings.types.ConfigEntry;
import java.util.List;
import java.util.Map;

/** The settings of one topic. */
final class TopicScope extends ConfigScope {
    private final NodeConfig node;

    TopicScope(NodeConfig node) {
        this.node = node;
    }

    @Override
    public List<ConfigEntry> describe(Map<String, String> overrides) {
        return node.topicConfig(overrides).entries();
    }

    @Override
    String normalise(String key, String text) {
        return TopicConfig.normalise(key, text);
    }

    @Override
    void checkHasEffect(String key, String text) {
        TopicSettings.all().stream()
                .filter(setting -> setting.key().equals(key))
                .forEach(setting -> KeysWithoutEffect.checkChange(
                        key, text, setting.setting().defaultText()));
    }

    @Override
    void checkConsistent(Map<String, String> overrides) {
        node.topicConfig(overrides).checkConsistent();
    }
}
