package io.millrace.kafka.request;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Groups partitions by topic, as the protocol lists them. */
public final class ByTopic {
    private ByTopic() {}

    public static <R> List<R> ids(Collection<PartitionId> partitions, BiFunction<UUID, List<Integer>, R> toEntry) {
        return group(partitions, PartitionId::topicId, PartitionId::index, toEntry);
    }

    /** Leaves out the topics that have been deleted. */
    public static <R> List<R> known(
            Collection<PartitionId> partitions, ClusterImage image, BiFunction<Topic, List<Integer>, R> toEntry) {
        return ids(
                        partitions,
                        (id, indexes) ->
                                Optional.ofNullable(image.topic(id)).map(topic -> toEntry.apply(topic, indexes)))
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    public static <R> List<R> names(
            Collection<TopicPartition> partitions, BiFunction<String, List<Integer>, R> toEntry) {
        return group(partitions, TopicPartition::topic, TopicPartition::partition, toEntry);
    }

    /** Groups items that carry more than a partition's name. Keeps their order. */
    public static <P, R> List<R> items(
            Stream<P> items, Function<P, String> topicOf, BiFunction<String, List<P>, R> toEntry) {
        return items.collect(groupingBy(topicOf, LinkedHashMap::new, toList())).entrySet().stream()
                .map(entry -> toEntry.apply(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static <P, T, R> List<R> group(
            Collection<P> partitions,
            Function<P, T> topicOf,
            Function<P, Integer> indexOf,
            BiFunction<T, List<Integer>, R> toEntry) {
        var topics = new LinkedHashMap<T, List<Integer>>();
        partitions.forEach(each -> topics.computeIfAbsent(topicOf.apply(each), topic -> new ArrayList<>())
                .add(indexOf.apply(each)));
        topics.values().forEach(Collections::sort);
        return topics.entrySet().stream()
                .map(entry -> toEntry.apply(entry.getKey(), entry.getValue()))
                .toList();
    }
}
