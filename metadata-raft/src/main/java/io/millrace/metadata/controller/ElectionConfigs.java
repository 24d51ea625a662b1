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

/** Reads the configs that affect leader elections. Brokers have validated them. */
final class ElectionConfigs {
    static final String MIN_ISR = "min.insync.replicas";

    private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";

    private ElectionConfigs() {}

    /** From the topic's configs, else the cluster's, else the highest default among the replicas' brokers. */
    static int minIsr(Map<String, String> configs, List<Integer> replicas, ClusterImage image) {
        String configured = configs.getOrDefault(MIN_ISR, image.configs(CLUSTER).get(MIN_ISR));
        return Math.min(
                configured != null ? Integer.parseInt(configured) : strictestDefault(replicas, image), replicas.size());
    }

    /** Gives 0 if the settings have no {@code min.insync.replicas}. */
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

    /** The name of the config that says after how many records a replica flushes. */
    static String flushKey(ConfigResource resource) {
        return resource.type() == ConfigResource.Type.TOPIC ? "flush.messages" : "log.flush.interval.messages";
    }

    /**
     * Whether that broker process fsynced every record of the topic before acknowledging it. A flush config that
     * changed after the process registered proves nothing: the process may have died before it saw the change.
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

    /** From the topic's configs, else those of the active controller's node, else the cluster's. */
    static boolean allowsUncleanElection(Topic topic, ClusterImage image, boolean byDefault) {
        return Optional.ofNullable(topic.configs().get(UNCLEAN_ELECTION))
                .or(() -> Optional.ofNullable(image.configs(ConfigResource.broker(image.controllerId()))
                        .get(UNCLEAN_ELECTION)))
                .or(() -> Optional.ofNullable(image.configs(CLUSTER).get(UNCLEAN_ELECTION)))
                .map(Boolean::parseBoolean)
                .orElse(byDefault);
    }
}
