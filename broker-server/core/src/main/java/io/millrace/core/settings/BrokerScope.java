package io.millrace.core.settings;

import io.millrace.core.settings.ConfigEntry.DataType;
import io.millrace.core.settings.ConfigEntry.Source;
import io.millrace.core.settings.ConfigEntry.Synonym;
import io.millrace.metadata.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings of this broker, or the defaults for all brokers. */
final class BrokerScope extends ConfigScope {
    private static final Logger LOG = LoggerFactory.getLogger(BrokerScope.class);

    private final Layers node;
    private final boolean clusterWide;

    BrokerScope(Layers node, boolean clusterWide) {
        this.node = node;
        this.clusterWide = clusterWide;
    }

    /** A broker has every setting; the cluster has only those that were set for it. */
    @Override
    public List<ConfigEntry> describe(Map<String, String> own) {
        Layers layers = layersWith(own);
        var names = new TreeSet<>(own.keySet());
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
        if (KnownKeys.isProtection(name) && key == null) {
            throw KnownKeys.cannotHonour(name);
        }
        if (ListenerKeys.isDynamic(name) || (clusterWide && ListenerKeys.baseOf(name) != null)) {
            throw new InvalidSettingException(
                    name + " can be updated only for one listener of one broker, as listener.name.NAME.KEY");
        }
        if (!KnownKeys.contains(name)) {
            // Kafka stores any key, for its plug-ins to read, and tools count on that.
            LOG.warn("Unknown setting {} has no effect", Text.quote(name));
            return text;
        }
        if (key == null || !key.dynamic()) {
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
    ErrorCode errorForBadValue() {
        return ErrorCode.INVALID_REQUEST;
    }

    /** The cluster's list does not depend on which broker is asked, so it starts from the built-in one. */
    @Override
    List<String> listOf(String key, Map<String, String> own) {
        return clusterWide ? new BrokerScope(layersWith(own), false).listOf(key, Map.of()) : super.listOf(key, own);
    }

    private Layers layersWith(Map<String, String> own) {
        return clusterWide
                ? new Layers(Map.of(), own, new Values(Map.of()))
                : new Layers(own, node.cluster(), node.file());
    }

    private ConfigEntry entry(String name, Layers layers) {
        NodeKey key = NodeKeys.find(name);
        DataType type = key == null ? DataType.UNKNOWN : key.type().kind();
        List<Synonym> synonyms = layers.synonyms(key == null ? List.of(name) : key.family()).stream()
                .filter(synonym -> !clusterWide || synonym.source() == Source.CLUSTER)
                .map(synonym -> type.isSensitive() ? new Synonym(synonym.name(), null, synonym.source()) : synonym)
                .toList();
        Synonym strongest = synonyms.stream()
                .filter(synonym -> synonym.name().equals(name))
                .findFirst()
                .orElse(new Synonym(name, null, Source.DEFAULT));
        return new ConfigEntry(
                name,
                strongest.value(),
                strongest.source(),
                type,
                key == null || !key.dynamic(),
                key == null ? Setting.NO_EFFECT : key.description(),
                synonyms.stream()
                        .dropWhile(synonym -> !synonym.equals(strongest))
                        .toList());
    }
}
