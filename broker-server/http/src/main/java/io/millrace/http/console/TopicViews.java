package io.millrace.http.console;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE_CONFIGS;
import static java.util.Map.entry;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Topics, with what their leaders say of offsets and sizes. */
final class TopicViews {
    private static final int TOPICS_PER_PAGE = 50;
    private static final int PARTITIONS_PER_PAGE = 50;

    /**
     * A topic's sums.
     *
     * @param offsets from start to end; more than the records where there are markers, or records were compacted away
     * @param unmeasured how many partitions are missing from the sums
     */
    record Summary(
            String name,
            UUID id,
            boolean internal,
            int partitions,
            int replicationFactor,
            PartitionPlacement.Health health,
            long offsets,
            long sizeBytes,
            int unmeasured) {}

    record PartitionRow(
            PartitionPlacement placement, @Nullable Span span) {}

    /** The configs are null for a caller who may not see them. */
    record Detail(
            Summary summary,
            Page<PartitionRow> partitions,
            @Nullable List<Config> configs) {}

    record Config(String name, @Nullable String value, ConfigEntry.Source source) {}

    private final BrokerServer core;
    private final ClusterQueries queries;

    TopicViews(BrokerServer core, ClusterQueries queries) {
        this.core = core;
        this.queries = queries;
    }

    /** Those that the caller looks for and may see, with the cluster's own last. */
    static List<Topic> found(ClusterImage image, ViewRequest viewRequest) {
        return image.topics().stream()
                .filter(topic -> viewRequest.matchesSearch(topic.name())
                        && viewRequest.permissions().seesTopic(topic.name()))
                .sorted(Comparator.comparing(topic -> TopicNames.isReserved(topic.name())))
                .toList();
    }

    /** The topic that the query names, if the caller has this right on it. */
    static Outcome<Topic> named(ClusterImage image, ViewRequest viewRequest, AclOperation operation) {
        String name = viewRequest.text("topic");
        Topic topic = image.topic(name);
        return viewRequest
                .permissions()
                .onTopic(operation, name)
                .and(topic == null ? Refusals.unknownTopic(name) : Outcome.ok(topic));
    }

    CompletableFuture<Outcome<Page<Summary>>> list(ViewRequest viewRequest) {
        Page<Topic> page = Page.of(found(core.image(), viewRequest), TOPICS_PER_PAGE, viewRequest);
        return spansOf(page.rows())
                .thenApplyAsync(spans -> Outcome.ok(page.map(topic -> summary(topic, spans))), viewRequest.thread());
    }

    CompletableFuture<Outcome<Detail>> one(ViewRequest viewRequest) {
        Outcome<Topic> topic = named(core.image(), viewRequest, DESCRIBE);
        return topic.then(() -> spansOf(List.of(topic.value()))
                .thenApplyAsync(spans -> Outcome.ok(detail(topic.value(), spans, viewRequest)), viewRequest.thread()));
    }

    private Detail detail(Topic topic, Map<TopicPartition, Span> spans, ViewRequest viewRequest) {
        List<Integer> indexes =
                IntStream.range(0, topic.partitionCount()).boxed().toList();
        List<Config> configs = core.configOf(topic).entries().stream()
                .map(entry -> new Config(entry.name(), entry.value(), entry.source()))
                .sorted(Comparator.comparing(Config::source).thenComparing(Config::name))
                .toList();
        return new Detail(
                summary(topic, spans),
                Page.of(indexes, PARTITIONS_PER_PAGE, viewRequest)
                        .map(index -> new PartitionRow(
                                PartitionPlacement.of(topic, index, core.isImageStale()),
                                spans.get(new TopicPartition(topic.name(), index)))),
                viewRequest.permissions().may(DESCRIBE_CONFIGS, ResourceType.TOPIC, topic.name()) ? configs : null);
    }

    private Summary summary(Topic topic, Map<TopicPartition, Span> spans) {
        List<Span> own = IntStream.range(0, topic.partitionCount())
                .mapToObj(index -> spans.get(new TopicPartition(topic.name(), index)))
                .filter(Objects::nonNull)
                .toList();
        return new Summary(
                topic.name(),
                topic.id(),
                TopicNames.isReserved(topic.name()),
                topic.partitionCount(),
                topic.replicationFactor(),
                Collections.max(topic.partitions().stream()
                        .map(each -> PartitionPlacement.Health.of(each, core.isImageStale()))
                        .toList()),
                own.stream().mapToLong(span -> span.getEnd() - span.getStart()).sum(),
                own.stream().mapToLong(Span::getSizeBytes).sum(),
                topic.partitionCount() - own.size());
    }

    private CompletableFuture<Map<TopicPartition, Span>> spansOf(List<Topic> topics) {
        return queries.spans(topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> Place.newBuilder()
                                .setTopic(topic.name())
                                .setPartition(index)
                                .build()))
                .toList());
    }
}
