package io.millrace.core.link;

import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.common.Uuids;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.core.settings.TopicConfig;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.metadata.image.LinkedTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a link makes of one topic at its source.
 *
 * @param notes what does not carry over
 * @param problem why the topic is not copied, or its configs are not; empty if they are
 */
public record PlannedTopic(
        SourceTopic source, int replicationFactor, Map<String, String> configs, List<String> notes, String problem) {
    /** They decide which records a topic takes and keeps, so a default of the source's brokers carries over too. */
    private static final Set<String> INHERITED = Set.of(
            "cleanup.policy",
            "retention.ms",
            "retention.bytes",
            "delete.retention.ms",
            "min.compaction.lag.ms",
            "max.compaction.lag.ms",
            "compression.type",
            "max.message.bytes",
            "message.timestamp.type",
            "message.timestamp.before.max.ms",
            "message.timestamp.after.max.ms");

    public String name() {
        return source.name();
    }

    PlannedTopic withProblem(String text) {
        return new PlannedTopic(source, replicationFactor, configs, notes, text);
    }

    /** @param defaults this cluster's, by key */
    static PlannedTopic of(
            SourceTopic source,
            Outcome<List<SourceClient.SourceConfig>> sourceConfigs,
            Map<String, String> defaults,
            NodeConfig node,
            int brokers) {
        var notes = new ArrayList<String>();
        int factor = Math.max(1, Math.min(brokers, source.replicationFactor()));
        if (factor < source.replicationFactor()) {
            notes.add(
                    "It gets " + factor + " of its " + source.replicationFactor() + " replicas, for lack of brokers.");
        }
        var configs = new TreeMap<String, String>();
        for (SourceClient.SourceConfig config : sourceConfigs.orElse(List.of())) {
            if (config.isOverride() || INHERITED.contains(config.key())) {
                add(config, defaults, node, configs, notes);
            }
        }
        String problem = sourceConfigs.isOk() ? "" : "Its configs cannot be read. " + sourceConfigs.message();
        try {
            node.topicConfig(configs).checkConsistent();
        } catch (InvalidSettingException e) {
            problem = "Its configs contradict each other here: " + e.getMessage() + ".";
        }
        if (source.id().equals(Uuids.ZERO)) {
            problem =
                    "The source gives it no topic id. Kafka needs inter.broker.protocol.version=2.8 or later for that.";
        }
        return new PlannedTopic(source, factor, configs, notes, problem);
    }

    private static void add(
            SourceClient.SourceConfig config,
            Map<String, String> defaults,
            NodeConfig node,
            Map<String, String> configs,
            List<String> notes) {
        String key = config.key();
        if (LinkedTopic.isLocalConfig(key)
                && (key.endsWith(".replicas") || RemoteSettings.url(node).isEmpty())) {
            notes.add("The config " + key + " is left out, since it concerns the source's brokers or object store.");
            return;
        }
        try {
            TopicConfig.validate(Map.of(key, config.value())).forEach((name, value) -> {
                if (config.isOverride() || !value.equals(defaults.get(name))) {
                    configs.put(name, value);
                }
            });
        } catch (InvalidSettingException e) {
            notes.add("The config " + Text.printable(key) + " is left out. " + e.getMessage() + ".");
        }
    }
}
