package io.millrace.core.survey;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import io.millrace.core.groups.CommittedOffset;
import io.millrace.core.groups.GroupProgress;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.TopicLag;
import io.millrace.metadata.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Works out how far this broker's groups are behind. One measurement runs at a time. */
final class Lags {
    private static final int MAX_GROUPS = 10_000;
    private static final int MAX_OFFSETS = 100_000;

    /** Names can be long, and each line of the metrics repeats them. */
    private static final int MAX_NAME_CHARS = 2 << 20;

    private final Survey survey;
    private final int nodeId;
    private final Executor worker;

    /** Of the places at which groups last stood, so that one that stands still costs no read. */
    private Map<Spot, Long> knownTimes = Map.of();

    /** A topic that is made anew has the same places. */
    private record Spot(UUID topicId, Place place) {}

    Lags(Survey survey, int nodeId, Executor worker) {
        this.survey = survey;
        this.nodeId = nodeId;
        this.worker = worker;
    }

    CompletableFuture<Outcome<GroupLags>> measure(List<GroupProgress> all) {
        List<GroupProgress> groups = withinBounds(all);
        Set<Place> partitions =
                offsetsOf(groups).map(offset -> placeOf(offset, 0)).collect(toSet());
        return survey.spans(partitions)
                .thenCompose(spans -> timesOf(groups, spans)
                        .thenApplyAsync(
                                times -> Outcome.ok(GroupLags.newBuilder()
                                        .addAllGroups(Lists.transform(groups, group -> lagOf(group, spans, times)))
                                        .setOmitted(all.size() - groups.size())
                                        .build()),
                                worker));
    }

    /** Groups with members have first claim. */
    private static List<GroupProgress> withinBounds(List<GroupProgress> all) {
        var groups = new ArrayList<GroupProgress>();
        int offsets = 0;
        long chars = 0;
        for (GroupProgress group : all.stream()
                .sorted(Comparator.comparing((GroupProgress each) -> each.members() == 0)
                        .thenComparing(each -> each.summary().id()))
                .toList()) {
            long idChars = group.summary().id().length();
            long ownChars = idChars
                    + group.offsets().stream()
                            .map(CommittedOffset::topic)
                            .distinct()
                            .mapToLong(topic -> idChars + topic.length())
                            .sum();
            if (groups.size() < MAX_GROUPS
                    && offsets + group.offsets().size() <= MAX_OFFSETS
                    && chars + ownChars <= MAX_NAME_CHARS) {
                chars += ownChars;
                groups.add(group);
                offsets += group.offsets().size();
            }
        }
        return groups;
    }

    private CompletableFuture<Map<Spot, Long>> timesOf(List<GroupProgress> groups, Map<TopicPartition, Span> spans) {
        Set<Spot> behind = offsetsOf(groups)
                .flatMap(offset -> Stream.ofNullable(spans.get(offset.name()))
                        .filter(span -> offset.offset() < span.getEnd())
                        .map(span -> spotOf(offset, span)))
                .collect(toSet());
        List<Place> unknown = behind.stream()
                .filter(spot -> knownTimes.getOrDefault(spot, -1L) < 0)
                .map(Spot::place)
                .toList();
        return survey.times(unknown).thenApply(found -> {
            var times = new HashMap<Spot, Long>();
            behind.forEach(spot -> times.compute(
                    spot,
                    (key, none) -> found.containsKey(spot.place()) ? found.get(spot.place()) : knownTimes.get(spot)));
            knownTimes = times;
            return times;
        });
    }

    private GroupLag lagOf(GroupProgress group, Map<TopicPartition, Span> spans, Map<Spot, Long> times) {
        long nowMs = System.currentTimeMillis();
        var topics = new TreeMap<String, TopicLag.Builder>();
        offsetsOf(List.of(group)).forEach(offset -> {
            TopicLag.Builder lag = topics.computeIfAbsent(
                    offset.topic(), name -> TopicLag.newBuilder().setTopic(name));
            Span span = spans.get(offset.name());
            if (span == null) {
                lag.setPartial(true);
            } else if (offset.offset() < span.getEnd()) {
                Long timeMs = times.get(spotOf(offset, span));
                lag.setRecords(lag.getRecords() + span.getEnd() - offset.offset())
                        .setAgeMs(Math.max(lag.getAgeMs(), timeMs == null || timeMs < 0 ? 0 : nowMs - timeMs))
                        .setPartial(lag.getPartial() || timeMs == null);
            }
        });
        var lag = GroupLag.newBuilder()
                .setId(group.summary().id())
                .setState(group.summary().state().label())
                .setMembers(group.members())
                .setCoordinator(nodeId);
        topics.values().forEach(lag::addTopics);
        return lag.build();
    }

    /** A negative offset means none. */
    private static Stream<CommittedOffset> offsetsOf(List<GroupProgress> groups) {
        return groups.stream().flatMap(group -> group.offsets().stream()).filter(offset -> offset.offset() >= 0);
    }

    private static Spot spotOf(CommittedOffset offset, Span span) {
        return new Spot(offset.topicId(), placeOf(offset, Math.max(offset.offset(), span.getStart())));
    }

    private static Place placeOf(CommittedOffset committed, long offset) {
        return Place.newBuilder()
                .setTopic(committed.topic())
                .setPartition(committed.partition())
                .setOffset(offset)
                .build();
    }
}
