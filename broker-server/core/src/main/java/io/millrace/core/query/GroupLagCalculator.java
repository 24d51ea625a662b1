package io.millrace.core.query;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import io.millrace.common.Outcome;
import io.millrace.core.groups.GroupProgress;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.TopicLag;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out how far this broker's groups are behind. One measurement runs at a time. */
final class GroupLagCalculator {
    private static final int MAX_GROUPS = 10_000;
    private static final int MAX_PARTITIONS = 100_000;

    /** Names can be long, and each line of the metrics repeats them. */
    static final int MAX_NAME_CHARS = 2 << 20;

    private final ClusterQueries queries;
    private final MetadataCache metadata;
    private final Executor worker;

    /** Of the places at which groups last stood, so that one that stands still costs no read. */
    private Map<TopicPosition, Long> knownTimes = Map.of();

    /** A topic that is made anew has the same places. */
    private record TopicPosition(UUID topicId, Place place) {}

    /** @param uncommitted the partitions that its members are assigned, and have no commit on */
    private record MeasuredGroup(GroupProgress progress, List<GroupPosition> offsets, List<Place> uncommitted) {
        String id() {
            return progress.summary().id();
        }

        Stream<Place> partitions() {
            return Stream.concat(offsets.stream().map(offset -> offset.at(0)), uncommitted.stream());
        }
    }

    GroupLagCalculator(ClusterQueries queries, MetadataCache metadata, Executor worker) {
        this.queries = queries;
        this.metadata = metadata;
        this.worker = worker;
    }

    CompletableFuture<Outcome<GroupLags>> measure(List<GroupProgress> all) {
        List<MeasuredGroup> groups = withinBounds(all);
        return queries.spans(groups.stream().flatMap(MeasuredGroup::partitions).collect(toSet()))
                .thenCompose(spans -> timesOf(groups, spans)
                        .thenApplyAsync(
                                times -> Outcome.ok(GroupLags.newBuilder()
                                        .addAllGroups(Lists.transform(groups, group -> lagOf(group, spans, times)))
                                        .setOmitted(all.size() - groups.size())
                                        .build()),
                                worker));
    }

    /** Groups with members have first claim. */
    private List<MeasuredGroup> withinBounds(List<GroupProgress> all) {
        var groups = new ArrayList<MeasuredGroup>();
        int partitions = 0;
        long chars = 0;
        for (GroupProgress progress : all.stream()
                .sorted(Comparator.comparing((GroupProgress each) -> each.members() == 0)
                        .thenComparing(each -> each.summary().id()))
                .toList()) {
            if (groups.size() == MAX_GROUPS) {
                break;
            }
            MeasuredGroup group = groupOf(progress);
            int ownPartitions = group.offsets().size() + group.uncommitted().size();
            long idChars = group.id().length();
            long ownChars = idChars
                    + group.partitions()
                            .map(Place::getTopic)
                            .distinct()
                            .mapToLong(topic -> idChars + topic.length())
                            .sum();
            if (partitions + ownPartitions <= MAX_PARTITIONS && chars + ownChars <= MAX_NAME_CHARS) {
                chars += ownChars;
                groups.add(group);
                partitions += ownPartitions;
            }
        }
        return groups;
    }

    private MeasuredGroup groupOf(GroupProgress progress) {
        GroupDescription description = progress.description();
        List<GroupPosition> offsets = GroupPosition.allOf(progress.offsets(), description, metadata.image());
        var uncommitted =
                new HashSet<>(description == null ? List.of() : GroupDetails.assignedIn(description, metadata));
        if (!uncommitted.isEmpty()) {
            offsets.forEach(offset -> uncommitted.remove(offset.at(0)));
        }
        return new MeasuredGroup(progress, offsets, List.copyOf(uncommitted));
    }

    private CompletableFuture<Map<TopicPosition, Long>> timesOf(
            List<MeasuredGroup> groups, Map<TopicPartition, Span> spans) {
        Set<TopicPosition> behind = groups.stream()
                .flatMap(group -> group.offsets().stream())
                .flatMap(offset -> Stream.ofNullable(spans.get(offset.name()))
                        .filter(span -> offset.offset() < span.getEnd())
                        .map(span -> spotOf(offset, span)))
                .collect(toSet());
        List<Place> unknown = behind.stream()
                .filter(topicPosition -> knownTimes.getOrDefault(topicPosition, -1L) < 0)
                .map(TopicPosition::place)
                .toList();
        return queries.times(unknown).thenApply(found -> {
            var times = new HashMap<TopicPosition, Long>();
            behind.forEach(topicPosition -> times.compute(
                    topicPosition,
                    (key, none) -> found.containsKey(topicPosition.place())
                            ? found.get(topicPosition.place())
                            : knownTimes.get(topicPosition)));
            knownTimes = times;
            return times;
        });
    }

    private GroupLag lagOf(MeasuredGroup group, Map<TopicPartition, Span> spans, Map<TopicPosition, Long> times) {
        long nowMs = System.currentTimeMillis();
        var topics = new TreeMap<String, TopicLag.Builder>();
        Function<String, TopicLag.Builder> sumOf = topic ->
                topics.computeIfAbsent(topic, name -> TopicLag.newBuilder().setTopic(name));
        for (GroupPosition offset : group.offsets()) {
            TopicLag.Builder sum = sumOf.apply(offset.name().topic());
            Span span = spans.get(offset.name());
            add(sum, offset.lag(span));
            if (span != null && offset.offset() < span.getEnd()) {
                Long timeMs = times.get(spotOf(offset, span));
                sum.setAgeMs(Math.max(sum.getAgeMs(), timeMs == null || timeMs < 0 ? 0 : nowMs - timeMs))
                        .setAgePartial(sum.getAgePartial() || timeMs == null);
            }
        }
        for (Place place : group.uncommitted()) {
            Span span = spans.get(new TopicPartition(place.getTopic(), place.getPartition()));
            add(sumOf.apply(place.getTopic()), PartitionLag.of(null, span));
        }
        var lag = GroupLag.newBuilder()
                .setId(group.id())
                .setType(group.progress().summary().type().name())
                .setState(group.progress().summary().state().label())
                .setMembers(group.progress().members())
                .setCoordinator(metadata.nodeId());
        topics.values().forEach(lag::addTopics);
        return lag.build();
    }

    private static void add(TopicLag.Builder sum, @Nullable Long lag) {
        if (lag == null) {
            sum.setPartial(true);
        } else {
            sum.setRecords(sum.getRecords() + lag);
        }
    }

    private static TopicPosition spotOf(GroupPosition offset, Span span) {
        return new TopicPosition(offset.topicId(), offset.at(Math.max(offset.offset(), span.getStart())));
    }
}
