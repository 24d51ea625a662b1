package io.millrace.http.console;

import static java.util.Map.entry;

import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.metadata.image.RemoteLog;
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

/** Topics, with the offsets and sizes that their leaders report. */
final class TopicViews {
    private static final int TOPICS_PER_PAGE = 50;
    private static final int PARTITIONS_PER_PAGE = 50;

    /**
     * A topic's totals.
     *
     * @param offsets from log start offset to high watermark; transaction markers and compaction make it exceed the
     *     records
     * @param unmeasured how many partitions are missing from the totals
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
            long remoteBytes,
            int unmeasured) {}

    record PartitionRow(
            PartitionPlacement placement, @Nullable Span span) {}

    /** The configs are null for a caller who may not see them. */
    record Detail(
            Summary summary,
            Page<PartitionRow> partitions,
            @Nullable List<Config> configs) {}

    record Config(String name, @Nullable String value, ConfigEntry.Source source) {}

    private final MetadataCache metadata;
    private final ConfigCache config;
    private final AuthorizedQueries queries;

    TopicViews(MetadataCache metadata, ConfigCache config, AuthorizedQueries queries) {
        this.metadata = metadata;
        this.config = config;
        this.queries = queries;
    }

    /** The visible topics that match the search box, with the internal topics last. */
    static List<Topic> found(VisibleMetadata visible, ViewRequest request) {
        return visible.topics()
                .filter(topic -> request.matchesSearch(topic.name()))
                .sorted(Comparator.comparing(topic -> TopicNames.isReserved(topic.name())))
                .toList();
    }

    CompletableFuture<Outcome<Page<Summary>>> list(ViewRequest request) {
        Page<Topic> page =
                Page.of(found(VisibleMetadata.of(metadata, request.permissions()), request), TOPICS_PER_PAGE, request);
        return spansOf(page.rows(), request)
                .thenApplyAsync(spans -> Outcome.ok(page.map(topic -> summary(topic, spans))), request.thread());
    }

    CompletableFuture<Outcome<Detail>> one(ViewRequest request) {
        var visible = VisibleMetadata.of(metadata, request.permissions());
        Outcome<Topic> topic = visible.find(request.text("topic"));
        return topic.then(() -> spansOf(List.of(topic.value()), request)
                .thenApplyAsync(
                        spans -> Outcome.ok(
                                detail(topic.value(), visible.configsOf(topic.value(), config), spans, request)),
                        request.thread()));
    }

    private Detail detail(
            Topic topic, @Nullable List<ConfigEntry> entries, Map<TopicPartition, Span> spans, ViewRequest request) {
        List<Integer> indexes =
                IntStream.range(0, topic.partitionCount()).boxed().toList();
        List<Config> configs = entries == null
                ? null
                : entries.stream()
                        .map(entry -> new Config(entry.name(), entry.value(), entry.source()))
                        .sorted(Comparator.comparing(Config::source).thenComparing(Config::name))
                        .toList();
        return new Detail(
                summary(topic, spans),
                Page.of(indexes, PARTITIONS_PER_PAGE, request)
                        .map(index -> new PartitionRow(
                                PartitionPlacement.of(topic, index, metadata.isStale()),
                                spans.get(new TopicPartition(topic.name(), index)))),
                configs);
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
                        .map(each -> PartitionPlacement.Health.of(each, metadata.isStale()))
                        .toList()),
                own.stream().mapToLong(span -> span.getEnd() - span.getStart()).sum(),
                own.stream().mapToLong(Span::getSizeBytes).sum(),
                metadata.image().remote().logsOf(topic.id()).values().stream()
                        .mapToLong(RemoteLog::sizeBytes)
                        .sum(),
                topic.partitionCount() - own.size());
    }

    private CompletableFuture<Map<TopicPartition, Span>> spansOf(List<Topic> topics, ViewRequest request) {
        return queries.spans(
                request.permissions(),
                topics.stream()
                        .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                                .mapToObj(index -> Place.newBuilder()
                                        .setTopic(topic.name())
                                        .setPartition(index)
                                        .build()))
                        .toList());
    }
}
