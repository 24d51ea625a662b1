package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Registration;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Map;

/** The topic configs that bear on elections. Brokers have validated them. */
final class TopicPolicy {
    private TopicPolicy() {}

    /** Where the topic does not say and its replicas' defaults differ, the strictest holds. */
    static int minIsr(Map<String, String> configs, List<Integer> replicas, ClusterImage image) {
        String configured = configs.get("min.insync.replicas");
        int wanted = configured != null
                ? Integer.parseInt(configured)
                : replicas.stream()
                        .mapToInt(id ->
                                requireNonNull(image.broker(id)).registration().defaultMinIsr())
                        .max()
                        .orElseThrow();
        return Math.min(wanted, replicas.size());
    }

    static boolean syncsBeforeAcknowledging(Topic topic, Registration replica) {
        String configured = topic.configs().get("flush.messages");
        return configured == null ? replica.syncsByDefault() : Long.parseLong(configured) == 1;
    }

    static boolean allowsUncleanElection(Topic topic, boolean byDefault) {
        String configured = topic.configs().get("unclean.leader.election.enable");
        return configured == null ? byDefault : Boolean.parseBoolean(configured);
    }
}
