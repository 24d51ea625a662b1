package io.millrace.core.settings;

import io.millrace.common.ErrorCode;
import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.DataType;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.ResolvedSettings;
import io.millrace.security.SecurityProperties;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The settings of this broker, or the defaults for all brokers. */
final class BrokerScope extends ConfigScope {

    private final ConfigLayers node;
    private final boolean clusterWide;

    BrokerScope(ConfigLayers node, boolean clusterWide) {
        this.node = node;
        this.clusterWide = clusterWide;
    }

    /** A broker describes every setting; the cluster default describes only those that were set for it. */
    @Override
    public List<ConfigEntry> describe(Map<String, String> overrides) {
        ConfigLayers layers = layersWith(overrides);
        var names = new TreeSet<>(overrides.keySet());
        if (!clusterWide) {
            names.addAll(layers.cluster().keySet());
            layers.file().texts().keySet().stream()
                    .filter(name -> ListenerKeys.baseOf(name) != null)
                    .forEach(names::add);
            NodeKeys.all().forEach(key -> names.add(key.name()));
        }
        return names.stream().map(name -> entry(name, layers)).toList();
    }

    @Override
    String normalise(String name, String text) {
        NodeKey key = NodeKeys.find(name);
        // Whoever may alter configs must not be able to read the node's files or environment (CVE-2024-31141).
        if (ResolvedSettings.isProviderKey(name) || node.file().variables().hasVariable(text)) {
            throw new InvalidSettingException(Text.printable(name)
                    + " cannot use config providers dynamically: they work only in the node's file");
        }
        if (ListenerKeys.isDynamic(name)
                || (clusterWide && ListenerKeys.baseOf(name) != null && !ListenerKeys.isConnectionLimit(name))) {
            throw new InvalidSettingException(
                    name + " can be updated only for one listener of one broker, as listener.name.NAME.KEY");
        }
        if (!KnownKeys.contains(name)) {
            throw new InvalidSettingException(
                    "Unknown setting " + (SecurityProperties.mayBeSecret(name) ? "" : Text.quote(name) + " ")
                            + "would have no effect; the nearest known one is " + KnownKeys.nearest(name));
        }
        if (key == null || !key.dynamic()) {
            KeysWithoutEffect.checkChange(name, text, null);
            throw new InvalidSettingException(name + " cannot be updated dynamically: set it in the node's file");
        }
        if (!clusterWide && name.equals(TopicSettings.MIN_INSYNC_REPLICAS.key())) {
            throw new InvalidSettingException(
                    ErrorCode.INVALID_CONFIG,
                    name + " must be the same on all replicas: set it for a topic or for the cluster");
        }
        return key.type().normalise(name, text);
    }

    @Override
    void checkHasEffect(String name, String text) {
        NodeKey key = NodeKeys.find(name);
        KeysWithoutEffect.checkChange(name, text, key == null ? null : key.defaultText());
    }

    @Override
    void checkConsistent(Map<String, String> overrides) {
        ConnectionSettings.checkConsistent(
                (clusterWide ? new ConfigLayers(node.broker(), overrides, node.file()) : layersWith(overrides))
                        .merged());
    }

    @Override
    ErrorCode errorForBadValue() {
        return ErrorCode.INVALID_REQUEST;
    }

    /** A cluster-wide list must not depend on which broker is asked, so it starts from the built-in default. */
    @Override
    List<String> listOf(String key, Map<String, String> overrides) {
        return clusterWide
                ? new BrokerScope(layersWith(overrides), false).listOf(key, Map.of())
                : super.listOf(key, overrides);
    }

    private ConfigLayers layersWith(Map<String, String> overrides) {
        return clusterWide
                ? new ConfigLayers(Map.of(), overrides, new SettingValues(Map.of()))
                : new ConfigLayers(overrides, node.cluster(), node.file());
    }

    /**
     * Text from a config provider is described as a password, whatever its key. A number, a boolean or a default for
     * topics is no secret, since the node's behaviour shows it, and clients parse it.
     */
    private static DataType typeOf(@Nullable NodeKey key, SettingValues file) {
        if (key == null) {
            return DataType.UNKNOWN;
        }
        boolean mayBeSecret = key.synonyms().stream()
                .filter(file.variables().resolvedKeys()::contains)
                .anyMatch(name -> !isPlainValue(key, file.texts().getOrDefault(name, "")));
        return mayBeSecret ? DataType.PASSWORD : key.type().kind();
    }

    private static boolean isPlainValue(NodeKey key, String text) {
        DataType kind = key.type().kind();
        boolean isTopicDefault = TopicSettings.all().stream()
                .anyMatch(setting -> setting.brokerKeys().contains(key.name()));
        return key.accepts(text) && (isTopicDefault || (kind != DataType.STRING && kind != DataType.LIST));
    }

    private ConfigEntry entry(String name, ConfigLayers layers) {
        NodeKey key = NodeKeys.find(name);
        DataType type = typeOf(key, layers.file());
        List<Synonym> synonyms = layers.synonyms(key == null ? List.of(name) : key.synonyms()).stream()
                .filter(synonym -> !clusterWide || synonym.source() == Source.CLUSTER)
                .map(synonym -> type.isSensitive() ? new Synonym(synonym.name(), null, synonym.source()) : synonym)
                .toList();
        Synonym effective = synonyms.stream()
                .filter(synonym -> synonym.name().equals(name))
                .findFirst()
                .orElse(new Synonym(name, null, Source.DEFAULT));
        return new ConfigEntry(
                name,
                effective.value(),
                effective.source(),
                type,
                key == null || !key.dynamic(),
                key == null ? Setting.NO_EFFECT : key.description(),
                synonyms.stream()
                        .dropWhile(synonym -> !synonym.equals(effective))
                        .toList());
    }
}
