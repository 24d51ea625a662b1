package io.millrace.metadata.controller;

import static io.millrace.metadata.image.ConfigResource.CLUSTER;
import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The configs that bear on elections. Brokers have validated them. */
final class ElectionConfigs {
    static final String MIN_ISR = "min.insync.replicas";

    private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";

    private ElectionConfigs() {}

    /** Where neither the topic nor the cluster says, and its replicas' files differ, the strictest holds. */
    static int minIsr(Map<String, String> configs, List<Integer> replicas, ClusterImage image) {
        String configured = configs.getOrDefault(MIN_ISR, image.configs(CLUSTER).get(MIN_ISR));
        return Math.min(
                configured != null ? Integer.parseInt(configured) : strictestDefault(replicas, image), replicas.size());
    }

    /** Gives 0 if the settings have none. */
    static int minIsrIn(Map<String, String> settings) {
        return Integer.parseInt(settings.getOrDefault(MIN_ISR, "0"));
    }

    private static int strictestDefault(List<Integer> replicas, ClusterImage image) {
        int strictest = 1;
        for (int id : replicas) {
            int given = requireNonNull(image.lastKnownBroker(id)).registration().defaultMinIsr();
            strictest = Math.max(strictest, given > 0 ? given : Partition.defaultMinIsr(replicas.size()));
        }
        return strictest;
    }

    /** The key that says after how many records a replica flushes. */
    static String flushKey(ConfigResource resource) {
        return resource.type() == ConfigResource.Type.TOPIC ? "flush.messages" : "log.flush.interval.messages";
    }

    /**
     * Whether that process has flushed all that it ever acknowledged. A rule that changed in its lifetime proves
     * nothing: the process may have died before it heard.
     */
    static boolean syncedBeforeAcknowledging(Topic topic, RegisteredBroker process, ClusterImage image) {
        for (var resource : List.of(ConfigResource.topic(topic.name()), ConfigResource.broker(process.id()), CLUSTER)) {
            if (image.flushRuleVersion(resource) > process.epoch()) {
                return false;
            }
            String configured = image.configs(resource).get(flushKey(resource));
            if (configured != null) {
                return Long.parseLong(configured) == 1;
            }
        }
        return process.registration().syncsByDefault();
    }

    /** Of the settings for single nodes, only the active controller's count. */
    static boolean allowsUncleanElection(Topic topic, ClusterImage image, boolean byDefault) {
        return Optional.ofNullable(topic.configs().get(UNCLEAN_ELECTION))
                .or(() -> Optional.ofNullable(image.configs(ConfigResource.broker(image.controllerId()))
                        .get(UNCLEAN_ELECTION)))
                .or(() -> Optional.ofNullable(image.configs(CLUSTER).get(UNCLEAN_ELECTION)))
                .map(Boolean::parseBoolean)
                .orElse(byDefault);
    }
}
