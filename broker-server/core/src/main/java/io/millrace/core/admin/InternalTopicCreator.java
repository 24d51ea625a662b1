package io.millrace.core.admin;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.logging.RequestSource;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Creates the coordinators' topics when they are first needed. */
public final class InternalTopicCreator {
    private final TopicAdmin topics;
    private final TopicDefaults defaults;

    public InternalTopicCreator(TopicAdmin topics, TopicDefaults defaults) {
        this.topics = topics;
        this.defaults = defaults;
    }

    /** By topic name, the replication factor to which the controller grows each topic as brokers join. */
    public static Map<String, Integer> factors(List<InternalTopic> topics) {
        return topics.stream()
                .collect(Collectors.toUnmodifiableMap(
                        InternalTopic::name, topic -> topic.replicationFactor().orElse(TopicDefaults.USUAL_FACTOR)));
    }

    public CompletableFuture<Outcome<Topic>> create(InternalTopic topic) {
        int factor = topic.replicationFactor().orElseGet(defaults::internalTopicFactor);
        return topics.createOnce(
                new TopicSpec(topic.name(), topic.partitions(), factor, List.of(), topic.configs()),
                RequestSource.INTERNAL);
    }
}
