package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ReplaceConfigs;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Replaces a resource's configs, which a broker has validated, and updates the partitions that they affect. */
final class ConfigDecisions {
    static final int MAX_CONFIGURED_GROUPS = 10_000;

    private ConfigDecisions() {}

    /** A compare-and-set: gives false, and adds nothing to the draft, unless the configs are the expected ones. */
    static Outcome<Boolean> replace(MetadataDraft draft, ReplaceConfigs request) {
        ClusterImage image = draft.image();
        ConfigResource resource = MetadataProtos.resource(request.getResource());
        boolean isTopic = resource.type() == ConfigResource.Type.TOPIC;
        Topic topic = isTopic ? image.topic(resource.name()) : null;
        if (isTopic && topic == null) {
            return TopicDecisions.unknownTopic(resource.name());
        }
        Map<String, String> current = image.configs(resource);
        Map<String, String> wanted = Map.copyOf(request.getWantedMap());
        if (!current.equals(wanted) && !current.equals(request.getExpectedMap())) {
            return Outcome.ok(false);
        }
        if (topic != null
                && image.links().isCopy(topic.id())
                && Stream.concat(current.keySet().stream(), wanted.keySet().stream())
                        .anyMatch(key -> differ(current, wanted, key) && !LinkedTopic.isLocalConfig(key))) {
            return LinkedTopic.refusal(topic.name(), "Change its configs");
        }
        return set(draft, resource, wanted);
    }

    /** Replaces the configs of a resource that exists, whatever they are. */
    static Outcome<Boolean> set(MetadataDraft draft, ConfigResource resource, Map<String, String> wanted) {
        ClusterImage image = draft.image();
        boolean isTopic = resource.type() == ConfigResource.Type.TOPIC;
        Map<String, String> current = image.configs(resource);
        if (current.equals(wanted)) {
            return Outcome.ok(true);
        }
        if (resource.type() == ConfigResource.Type.GROUP
                && current.isEmpty()
                && image.configuredGroups().size() >= MAX_CONFIGURED_GROUPS) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION, "At most " + MAX_CONFIGURED_GROUPS + " groups can have configs.");
        }
        Outcome<Done> room = isTopic ? MetadataHeapLimits.checkTopicConfigs(image, current, wanted) : Done.OK;
        if (!room.isOk()) {
            return room.refusal();
        }
        boolean flushRuleChanges = differ(current, wanted, ElectionConfigs.flushKey(resource));
        draft.add(new ConfigsChanged(
                resource, wanted, flushRuleChanges ? image.version() + 1 : image.flushRuleVersion(resource)));
        if (differ(current, wanted, ElectionConfigs.MIN_ISR)) {
            if (isTopic) {
                applyMinIsr(draft, requireNonNull(draft.image().topic(resource.name())));
            } else {
                draft.image().topics().forEach(topic -> applyMinIsr(draft, topic));
            }
        }
        return Outcome.ok(true);
    }

    /**
     * Updates the minimum ISR of a topic's partitions. The minimum is part of a partition's state, so the leader learns
     * of it in order with every change of the ISR. That is why the ELR stays valid while the ISR is below the new
     * minimum too.
     */
    static void applyMinIsr(MetadataDraft draft, Topic topic) {
        ClusterImage image = draft.image();
        int index = 0;
        for (Partition before : topic.partitions()) {
            if (ElectionConfigs.minIsr(topic.configs(), before.origin(), image) != before.minIsr()) {
                draft.put(new PartitionId(topic.id(), index), new PartitionEdit(topic, before, image).result());
            }
            index++;
        }
    }

    private static boolean differ(Map<String, String> one, Map<String, String> other, String key) {
        return !Objects.equals(one.get(key), other.get(key));
    }
}
