package io.millrace.http.console;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.authorized.AuthorizedQueries.GroupListing;
import io.millrace.core.authorized.AuthorizedQueries.VisibleGroup;
import io.millrace.core.authorized.AuthorizedQueries.VisibleLag;
import io.millrace.core.groups.share.ShareGroups;
import io.millrace.core.query.PartitionLag;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.ShareLoad;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.TopicLag;
import io.millrace.storage.TopicPartition;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Groups and their lag, which for a share group is its backlog, without the topics that the caller may not describe. */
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
            String type,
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

    /**
     * One partition of a group.
     *
     * @param committed for a share group, its start offset
     * @param load null unless it is a share group, and the leader has answered
     */
    record OffsetRow(
            String topic,
            int partition,
            @Nullable Long committed,
            @Nullable Long end,
            @Nullable Long lag,
            @Nullable Long ageMs,
            @Nullable String owner,
            @Nullable ShareLoad load) {
        OffsetRow aged(@Nullable Long timeMs) {
            Long age = timeMs == null || timeMs < 0 ? null : Math.max(0, System.currentTimeMillis() - timeMs);
            return new OffsetRow(topic, partition, committed, end, lag, age, owner, load);
        }

        boolean hasProblem() {
            return load != null && !load.getProblem().isEmpty();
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

    private final AuthorizedQueries queries;

    GroupViews(AuthorizedQueries queries) {
        this.queries = queries;
    }

    CompletableFuture<Outcome<Listing>> list(ViewRequest request) {
        return queries.groups(request.permissions(), request.thread())
                .thenApplyAsync(groups -> Outcome.ok(listing(groups, request)), request.thread());
    }

    CompletableFuture<Outcome<Detail>> one(ViewRequest request) {
        String id = request.text("group");
        return queries.group(request.permissions(), id, request.thread())
                .thenComposeAsync(group -> group.then(() -> measure(id, group.value(), request)), request.thread());
    }

    private static Listing listing(GroupListing groups, ViewRequest request) {
        List<GroupRow> rows = groups.groups().stream()
                .filter(group -> request.matchesSearch(group.lag().getId()))
                .map(GroupViews::row)
                .sorted(Comparator.comparing(GroupRow::id))
                .toList();
        return new Listing(Page.of(rows, ROWS_PER_PAGE, request), groups.incomplete());
    }

    private static GroupRow row(VisibleLag visible) {
        GroupLag group = visible.lag();
        List<TopicLag> topics = group.getTopicsList();
        boolean isPartial = visible.hasHiddenTopics() || topics.stream().anyMatch(TopicLag::getPartial);
        return new GroupRow(
                group.getId(),
                group.getType(),
                group.getState(),
                group.getMembers(),
                group.getCoordinator(),
                topics.stream().map(TopicLag::getTopic).toList(),
                topics.stream().mapToLong(TopicLag::getRecords).sum(),
                topics.stream().mapToLong(TopicLag::getAgeMs).max().orElse(0),
                isPartial || topics.isEmpty(),
                isPartial || topics.stream().anyMatch(TopicLag::getAgePartial));
    }

    private CompletableFuture<Outcome<Detail>> measure(String id, VisibleGroup visible, ViewRequest request) {
        GroupDetail group = visible.detail();
        var owners = new HashMap<TopicPartition, String>();
        group.getMembersList()
                .forEach(member ->
                        member.getAssignedList().forEach(place -> owners.put(nameOf(place), member.getClientId())));
        Map<TopicPartition, Place> positions = Maps.uniqueIndex(group.getOffsetsList(), GroupViews::nameOf);
        var partitions = new TreeSet<>(Sets.union(owners.keySet(), positions.keySet()));
        List<Place> places = partitions.stream()
                .map(name -> placeOf(name.topic(), name.partition(), 0))
                .toList();
        boolean isShareGroup = group.getProtocol().equals(ShareGroups.TYPE.name());

        return queries.shareLoads(request.permissions(), id, isShareGroup ? places : List.of())
                .thenApply(loads -> Maps.uniqueIndex(loads, load -> nameOf(load.getPlace())))
                .thenCombineAsync(
                        queries.spans(request.permissions(), places),
                        (loads, spans) -> partitions.stream()
                                .map(name -> row(
                                        name,
                                        positions.get(name),
                                        spans.get(name),
                                        isShareGroup ? null : owners.get(name),
                                        loads.get(name)))
                                .sorted(Comparator.comparing(OffsetRow::hasProblem)
                                        .thenComparingLong(OffsetRow::knownLag)
                                        .reversed())
                                .toList(),
                        request.thread())
                .thenComposeAsync(rows -> addAges(visible, rows, request), request.thread());
    }

    private CompletableFuture<Outcome<Detail>> addAges(
            VisibleGroup visible, List<OffsetRow> rows, ViewRequest request) {
        GroupDetail group = visible.detail();
        Page<OffsetRow> page = Page.of(rows, ROWS_PER_PAGE, request);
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
                        visible.assignedCounts().getOrDefault(each.getId(), 0)))
                .toList();
        boolean hasHiddenTopics = visible.hasHiddenTopics();
        return queries.times(
                        request.permissions(),
                        page.rows().stream()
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
            TopicPartition name,
            @Nullable Place position,
            @Nullable Span span,
            @Nullable String owner,
            @Nullable ShareLoad load) {
        Long committed = position == null ? null : position.getOffset();
        Long end = span == null ? null : span.getEnd();
        return new OffsetRow(
                name.topic(), name.partition(), committed, end, PartitionLag.of(position, span), null, owner, load);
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
