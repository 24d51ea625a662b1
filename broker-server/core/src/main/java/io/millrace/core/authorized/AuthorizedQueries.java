package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.health.PartitionSample;
import io.millrace.core.health.ShareProblem;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.query.ShareLoadSums;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.security.TopicAction;
import io.millrace.core.settings.ShareConfig;
import io.millrace.core.share.ShareCounts;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.GroupDetail;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.GroupLags;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.core.survey.proto.ShareLoad;
import io.millrace.core.survey.proto.Span;
import io.millrace.core.survey.proto.TopicLag;
import io.millrace.core.survey.proto.Totals;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What the console and the metrics read from all brokers. See {@link ClusterQueries}. Results can be large, so they are
 * filtered on the executor that the caller gives.
 */
public final class AuthorizedQueries {
    /** The client id under which the record browser counts towards a fetch quota. */
    private static final String CLIENT_ID = "millrace-console";

    /** The totals of each active broker, by id, and the state of the quorum. */
    public record ClusterTotals(Map<Integer, Outcome<Totals>> totals, Outcome<QuorumStatus> quorum) {}

    public record VisibleLag(GroupLag lag, boolean hasHiddenTopics) {}

    /** It is incomplete if a coordinator has not answered, or has more groups than it measures */
    public record GroupListing(List<VisibleLag> groups, boolean incomplete) {}

    /** A group without its hidden topics. Only {@code assignedCounts}, which is by member id, includes their partitions. */
    public record VisibleGroup(GroupDetail detail, Map<String, Integer> assignedCounts, boolean hasHiddenTopics) {}

    /** The groups are filtered lazily, so that scrapes which wait together share one measurement and hold no copies */
    public record LocalLags(Stream<GroupLag> groups, int omitted) {}

    /** Filtered lazily, like {@link LocalLags}. */
    public record VisibleShareLoads(Stream<ShareLoadSums.Sum> sums, int omitted) {}

    public record BrowsedPage(Topic topic, RecordPage page) {}

    private final MetadataCache metadata;
    private final ClusterQueries queries;
    private final NodeProbes probes;
    private final ClientQuotas quotas;
    private final LongSupplier clockMs;

    /** @param clockMs the shards' clock, since quota meters are shared with them */
    public AuthorizedQueries(
            MetadataCache metadata,
            ClusterQueries queries,
            NodeProbes probes,
            ClientQuotas quotas,
            LongSupplier clockMs) {
        this.metadata = metadata;
        this.queries = queries;
        this.probes = probes;
        this.quotas = quotas;
        this.clockMs = clockMs;
    }

    public CompletableFuture<Outcome<ClusterTotals>> totals(Permissions permissions) {
        return permissions
                .toDescribeCluster()
                .then(() -> queries.totals()
                        .thenCombine(
                                probes.currentQuorum(),
                                (totals, quorum) -> Outcome.ok(new ClusterTotals(totals, quorum))));
    }

    /** Leaves out the partitions of hidden topics. */
    public CompletableFuture<Map<TopicPartition, Span>> spans(Permissions permissions, List<Place> partitions) {
        return queries.spans(visible(permissions, partitions));
    }

    /** Leaves out the partitions of hidden topics. */
    public CompletableFuture<Map<Place, Long>> times(Permissions permissions, List<Place> places) {
        return queries.times(visible(permissions, places));
    }

    /**
     * Reads records. That needs a consumer's permission, and counts towards the same quota.
     *
     * @param browse asked only once the partition is allowed and exists; its topic and partition are ignored
     */
    public CompletableFuture<Outcome<BrowsedPage>> page(
            Permissions permissions, String topicName, int partition, Supplier<Browse.Builder> browse) {
        Topic topic = metadata.image().topic(topicName);
        Outcome<Done> allowed = permissions.onTopic(TopicAction.FETCH, topicName);
        if (!allowed.isOk() || topic == null) {
            return completedFuture(allowed.and(Refusals.unknownTopic(topicName)));
        }
        if (topic.partition(partition) == null) {
            return completedFuture(Refusals.unknownPartition(topic, partition));
        }
        QuotaMeter meter = quotas.meterOf(QuotaKind.FETCH, permissions.caller(), CLIENT_ID, clockMs.getAsLong());
        if (meter != null && meter.remainingMs(clockMs.getAsLong()) > 0) {
            return completedFuture(
                    Outcome.refused(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "You are over your quota for reading."));
        }
        Browse.Builder request = browse.get();
        request.getFromBuilder().setTopic(topicName).setPartition(partition);
        return queries.page(request.build())
                .thenApply(outcome -> outcome.map(page -> {
                    if (meter != null) {
                        meter.record(page.getSerializedSize(), clockMs.getAsLong());
                    }
                    return new BrowsedPage(topic, page);
                }));
    }

    /** The lags of the groups that this broker coordinates, for its metrics. Needs DESCRIBE on the cluster. */
    public CompletableFuture<Outcome<LocalLags>> localLags(Permissions permissions) {
        return permissions
                .toDescribeCluster()
                .then(queries::ownGroups)
                .thenApply(outcome -> outcome.map(lags -> new LocalLags(
                        lags.getGroupsList().stream()
                                .map(group -> visibleLag(permissions, group).lag()),
                        lags.getOmitted())));
    }

    public CompletableFuture<GroupListing> groups(Permissions permissions, Executor executor) {
        return queries.groups()
                .thenApplyAsync(
                        byCoordinator -> new GroupListing(
                                byCoordinator.values().stream()
                                        .flatMap(lags -> lags.map(GroupLags::getGroupsList).orElse(List.of()).stream())
                                        .filter(group -> permissions.seesGroup(group.getId()))
                                        .map(group -> visibleLag(permissions, group))
                                        .toList(),
                                byCoordinator.values().stream()
                                        .anyMatch(lags ->
                                                !lags.isOk() || lags.value().getOmitted() > 0)),
                        executor);
    }

    public CompletableFuture<Outcome<VisibleGroup>> group(Permissions permissions, String groupId, Executor executor) {
        return permissions
                .toDescribeGroup(groupId)
                .then(() -> queries.group(groupId))
                .thenApplyAsync(outcome -> outcome.map(group -> visibleGroup(permissions, group)), executor);
    }

    /** Leaves out the partitions of hidden topics, and all of a hidden group. */
    public CompletableFuture<List<ShareLoad>> shareLoads(
            Permissions permissions, String groupId, List<Place> partitions) {
        return queries.shareLoads(
                        groupId, permissions.seesGroup(groupId) ? visible(permissions, partitions) : List.of())
                .thenApply(loads -> loads.stream()
                        .map(load -> load.toBuilder()
                                .setProblem(visibleProblem(permissions, load))
                                .build())
                        .toList());
    }

    /** Of the share-partitions that this broker leads, for its metrics. Needs DESCRIBE on the cluster. */
    public CompletableFuture<Outcome<VisibleShareLoads>> localShareLoads(Permissions permissions) {
        return permissions
                .toDescribeCluster()
                .then(queries::ownShareLoads)
                .thenApply(outcome -> outcome.map(loads -> new VisibleShareLoads(
                        loads.sums().stream().filter(sum -> permissions.seesTopic(sum.topic())), loads.omitted())));
    }

    /** Needs DESCRIBE on the cluster. */
    public Outcome<ShareCounts> localShareCounts(Permissions permissions) {
        return permissions.toDescribeCluster().map(allowed -> queries.ownShareCounts());
    }

    /** The first few of this broker's, among the groups and topics that the caller may describe. */
    public CompletableFuture<List<ShareProblem>> localShareProblems(Permissions permissions) {
        return queries.ownShareProblems()
                .thenApply(loads -> loads.orElse(List.of()).stream()
                        .filter(load -> permissions.seesGroup(load.getGroup())
                                && permissions.seesTopic(load.getPlace().getTopic()))
                        .limit(PartitionSample.MAX_LISTED)
                        .map(load -> new ShareProblem(
                                load.getGroup(),
                                new TopicPartition(
                                        load.getPlace().getTopic(),
                                        load.getPlace().getPartition()),
                                visibleProblem(permissions, load)))
                        .toList());
    }

    /** A problem's text may name the dead letter topic, and tell whether it exists. */
    private String visibleProblem(Permissions permissions, ShareLoad load) {
        if (load.getProblem().isEmpty()) {
            return "";
        }
        String topic = ShareConfig.deadLetterTopicIn(metadata.image().configs(ConfigResource.group(load.getGroup())));
        return topic.isEmpty() || permissions.seesTopic(topic)
                ? load.getProblem()
                : "The cause is shown to those who may describe the group's dead letter topic.";
    }

    private static VisibleLag visibleLag(Permissions permissions, GroupLag group) {
        List<TopicLag> topics = group.getTopicsList().stream()
                .filter(topic -> permissions.seesTopic(topic.getTopic()))
                .toList();
        return topics.size() == group.getTopicsCount()
                ? new VisibleLag(group, false)
                : new VisibleLag(
                        group.toBuilder().clearTopics().addAllTopics(topics).build(), true);
    }

    private static VisibleGroup visibleGroup(Permissions permissions, GroupDetail group) {
        GroupDetail.Builder detail =
                group.toBuilder().clearOffsets().addAllOffsets(visible(permissions, group.getOffsetsList()));
        boolean hasHiddenTopics = detail.getOffsetsCount() < group.getOffsetsCount();
        var assignedCounts = new HashMap<String, Integer>();
        for (GroupDetail.Member.Builder member : detail.getMembersBuilderList()) {
            List<Place> assigned = visible(permissions, member.getAssignedList());
            assignedCounts.put(member.getId(), member.getAssignedCount());
            hasHiddenTopics |= assigned.size() < member.getAssignedCount();
            member.clearAssigned().addAllAssigned(assigned);
        }
        return new VisibleGroup(detail.build(), assignedCounts, hasHiddenTopics);
    }

    private static List<Place> visible(Permissions permissions, List<Place> places) {
        return places.stream()
                .filter(place -> permissions.seesTopic(place.getTopic()))
                .toList();
    }
}
