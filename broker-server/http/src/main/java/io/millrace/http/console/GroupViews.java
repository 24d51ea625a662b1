package io.millrace.http.console;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import io.millrace.common.Outcome;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.query.PartitionLag;
import io.millrace.core.security.Permissions;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.TopicLag;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Consumer groups and their lag, without the topics that the caller may not describe. */
final class GroupViews {
    private static final int ROWS_PER_PAGE = 50;
    private static final int MAX_MEMBERS = 500;

    /**
     * A group in the list.
     *
     * @param partial the lag is a lower bound: some of it is not known, or is on a topic that the caller may not describe
     */
    record GroupRow(
            String id,
            String state,
            int members,
            int coordinator,
            List<String> topics,
            long lag,
            long ageMs,
            boolean partial,
            boolean agePartial) {}

    /** It is incomplete if a coordinator has not answered, or has more groups than it measures. */
    record Listing(Page<GroupRow> groups, boolean incomplete) {}

    record MemberRow(String id, String instanceId, String clientId, String host, int partitions) {}

    record OffsetRow(
            String topic,
            int partition,
            @Nullable Long committed,
            @Nullable Long end,
            @Nullable Long lag,
            @Nullable Long ageMs,
            @Nullable String owner) {
        OffsetRow aged(@Nullable Long timeMs) {
            Long age = timeMs == null || timeMs < 0 ? null : Math.max(0, System.currentTimeMillis() - timeMs);
            return new OffsetRow(topic, partition, committed, end, lag, age, owner);
        }

        long knownLag() {
            return lag == null ? 0 : lag;
        }
    }

    record Detail(
            String state,
            String protocol,
            String assignor,
            int coordinator,
            long lag,
            boolean partial,
            boolean hasHiddenTopics,
            int memberCount,
            List<MemberRow> members,
            Page<OffsetRow> offsets) {}

    private final ClusterQueries queries;

    GroupViews(ClusterQueries queries) {
        this.queries = queries;
    }

    CompletableFuture<Outcome<Listing>> list(ViewRequest viewRequest) {
        return queries.groups()
                .thenApplyAsync(answers -> Outcome.ok(listing(answers.values(), viewRequest)), viewRequest.thread());
    }

    CompletableFuture<Outcome<Detail>> one(ViewRequest viewRequest) {
        String id = viewRequest.text("group");
        return viewRequest
                .permissions()
                .onGroup(DESCRIBE, id)
                .then(() -> queries.group(id))
                .thenComposeAsync(group -> group.then(() -> measure(group.value(), viewRequest)), viewRequest.thread());
    }

    private static Listing listing(Collection<Outcome<GroupLags>> answers, ViewRequest viewRequest) {
        List<GroupRow> rows = answers.stream()
                .flatMap(answer -> answer.map(GroupLags::getGroupsList).orElse(List.of()).stream())
                .filter(group -> viewRequest.matchesSearch(group.getId())
                        && viewRequest.permissions().seesGroup(group.getId()))
                .map(group -> row(group, viewRequest.permissions()))
                .sorted(Comparator.comparing(GroupRow::id))
                .toList();
        return new Listing(
                Page.of(rows, ROWS_PER_PAGE, viewRequest),
                answers.stream()
                        .anyMatch(answer -> !answer.isOk() || answer.value().getOmitted() > 0));
    }

    private static GroupRow row(GroupLag group, Permissions permissions) {
        List<TopicLag> topics = group.getTopicsList().stream()
                .filter(topic -> permissions.seesTopic(topic.getTopic()))
                .toList();
        boolean isPartial =
                topics.size() < group.getTopicsCount() || topics.stream().anyMatch(TopicLag::getPartial);
        return new GroupRow(
                group.getId(),
                group.getState(),
                group.getMembers(),
                group.getCoordinator(),
                topics.stream().map(TopicLag::getTopic).toList(),
                topics.stream().mapToLong(TopicLag::getRecords).sum(),
                topics.stream().mapToLong(TopicLag::getAgeMs).max().orElse(0),
                isPartial || topics.isEmpty(),
                isPartial || topics.stream().anyMatch(TopicLag::getAgePartial));
    }

    private CompletableFuture<Outcome<Detail>> measure(GroupDetail group, ViewRequest viewRequest) {
        var owners = new HashMap<TopicPartition, String>();
        group.getMembersList()
                .forEach(member -> visible(member.getAssignedList(), viewRequest)
                        .forEach(place -> owners.put(nameOf(place), member.getClientId())));
        var committed = new HashMap<TopicPartition, Long>();
        visible(group.getOffsetsList(), viewRequest).forEach(place -> committed.put(nameOf(place), place.getOffset()));
        var partitions = new TreeSet<>(Sets.union(owners.keySet(), committed.keySet()));

        return queries.spans(partitions.stream()
                        .map(name -> placeOf(name.topic(), name.partition(), 0))
                        .toList())
                .thenComposeAsync(
                        spans -> addAges(
                                group,
                                partitions.stream()
                                        .map(name -> row(name, committed.get(name), spans.get(name), owners.get(name)))
                                        .sorted(Comparator.comparingLong(OffsetRow::knownLag)
                                                .reversed())
                                        .toList(),
                                viewRequest),
                        viewRequest.thread());
    }

    private CompletableFuture<Outcome<Detail>> addAges(
            GroupDetail group, List<OffsetRow> rows, ViewRequest viewRequest) {
        Page<OffsetRow> page = Page.of(rows, ROWS_PER_PAGE, viewRequest);
        Function<OffsetRow, Place> position =
                row -> placeOf(row.topic(), row.partition(), requireNonNullElse(row.committed(), 0L));
        List<MemberRow> members = group.getMembersList().stream()
                .sorted(Comparator.comparing(GroupDetail.Member::getClientId).thenComparing(GroupDetail.Member::getId))
                .limit(MAX_MEMBERS)
                .map(each -> new MemberRow(
                        each.getId(),
                        each.getInstanceId(),
                        each.getClientId(),
                        each.getHost(),
                        each.getAssignedCount()))
                .toList();
        boolean hasHiddenTopics = Stream.concat(
                        group.getOffsetsList().stream(),
                        group.getMembersList().stream().flatMap(member -> member.getAssignedList().stream()))
                .anyMatch(place -> !viewRequest.permissions().seesTopic(place.getTopic()));
        return queries.times(page.rows().stream()
                        .filter(row -> row.knownLag() > 0)
                        .map(position)
                        .toList())
                .thenApply(times -> Outcome.ok(new Detail(
                        group.getState(),
                        group.getProtocol(),
                        group.getAssignor(),
                        group.getCoordinator(),
                        rows.stream().mapToLong(OffsetRow::knownLag).sum(),
                        hasHiddenTopics || rows.isEmpty() || rows.stream().anyMatch(row -> row.lag() == null),
                        hasHiddenTopics,
                        group.getMembersCount(),
                        members,
                        page.map(row -> row.aged(times.get(position.apply(row)))))));
    }

    private static OffsetRow row(
            TopicPartition name, @Nullable Long committed, @Nullable Span span, @Nullable String owner) {
        Long end = span == null ? null : span.getEnd();
        return new OffsetRow(
                name.topic(), name.partition(), committed, end, PartitionLag.of(committed, span), null, owner);
    }

    private static List<Place> visible(List<Place> places, ViewRequest viewRequest) {
        return places.stream()
                .filter(place -> viewRequest.permissions().seesTopic(place.getTopic()))
                .toList();
    }

    private static TopicPartition nameOf(Place place) {
        return new TopicPartition(place.getTopic(), place.getPartition());
    }

    private static Place placeOf(String topic, int partition, long offset) {
        return Place.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .setOffset(offset)
                .build();
    }
}
