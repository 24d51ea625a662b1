package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.offsets.CopiedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.link.proto.CopiedGroup;
import io.millrace.core.link.proto.CopiedGroupResult;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.routing.RequestRouter;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Copies the offsets of all groups of one link's source, round after round. It runs on one loop. */
final class GroupSync {
    static final PeerRpc<CopiedGroup, CopiedGroupResult> RPC =
            new PeerRpc<>(CopiedGroup.getDefaultInstance(), CopiedGroupResult.getDefaultInstance());

    private static final int GROUPS_AT_ONCE = 32;
    private static final int COMMIT_TIMEOUT_MS = 10_000;

    /** Offsets that do not change are sent again this often, since they may have expired here. */
    private static final long RESEND_MS = 300_000;

    /** Fingerprints of a group's offsets at the source, and of what was last committed here. */
    private record Seen(long atSource, long committed) {}

    private final LinkContext context;
    private final GroupCoordinator groups;
    private final RequestRouter router;
    private Map<String, Seen> seen = new HashMap<>();
    private long resendAtMs = Long.MIN_VALUE;

    GroupSync(LinkContext context, GroupCoordinator groups) {
        this.context = context;
        this.groups = groups;
        this.router = new RequestRouter(context.metadata(), context.peers());
    }

    /** Serves {@link #RPC}. */
    static CompletableFuture<Outcome<CopiedGroupResult>> commitHere(GroupCoordinator groups, CopiedGroup group) {
        List<CopiedOffset> offsets = group.getEntriesList().stream()
                .map(entry -> new CopiedOffset(
                        new TopicPartition(entry.getTopic(), entry.getPartition()),
                        new OffsetCommit(entry.getOffset(), entry.getLeaderEpoch(), entry.getMetadata()),
                        group.getActiveAtSource()))
                .toList();
        return groups.copy(group.getGroupId(), group.getLinkCreatedMs(), offsets)
                .thenApply(outcome -> outcome.map(isActive ->
                        CopiedGroupResult.newBuilder().setActiveHere(isActive).build()));
    }

    /**
     * The offsets in the link's topics. One that is beyond the copy is lowered to its end, since a forced promotion would
     * put other records there.
     *
     * @param trustsCopy leaves the offsets in topics that are still being copied as they are
     */
    static CopiedGroup.Builder select(
            ClusterLink link,
            String groupId,
            Map<TopicPartition, OffsetCommit> offsets,
            LinkReports reports,
            SourceMetadata source,
            boolean trustsCopy) {
        var group = CopiedGroup.newBuilder().setGroupId(groupId).setLinkCreatedMs(link.createdMs());
        offsets.forEach((name, commit) -> {
            Topic topic = reports.image().topic(name.topic());
            LinkedTopic linked = topic == null ? null : reports.image().links().topic(topic.id());
            Outcome<SourceTopic> atSource = source.topics().get(name.topic());
            if (linked == null
                    || linked.linkId() != link.id()
                    || linked.state() == LinkedTopic.State.REPLACING
                    || atSource == null
                    || !atSource.isOk()
                    || !atSource.value().id().equals(linked.sourceTopicId())) {
                return;
            }
            CopyReport report = reports.of(linked.topicId(), name.partition());
            long limit =
                    trustsCopy && linked.isCopy() ? Long.MAX_VALUE : report == null ? -1 : report.getCopiedOffset();
            if (limit >= 0) {
                group.addEntriesBuilder()
                        .setTopic(name.topic())
                        .setPartition(name.partition())
                        .setMetadata(commit.metadata())
                        .setOffset(Math.min(commit.offset(), limit))
                        .setLeaderEpoch(commit.offset() <= limit ? commit.leaderEpoch() : -1);
            }
        });
        return group;
    }

    /** Goes on after a group or a broker has failed, and gives the first failure. */
    CompletableFuture<Outcome<Done>> run(ClusterLink link, SourceMetadata metadata) {
        List<UUID> topicIds = context.image().links().topicsOf(link.id()).stream()
                .map(LinkedTopic::topicId)
                .toList();
        if (topicIds.isEmpty()) {
            return completedFuture(Done.OK);
        }
        return context.then(
                LinkReports.onPartitions(context, link.id(), topicIds),
                reports -> new Round(link, metadata, reports).run());
    }

    private final class Round {
        private final ClusterLink link;
        private final SourceClient source;
        private final SourceMetadata metadata;
        private final LinkReports reports;
        private final Map<String, Seen> before = seen;
        private final boolean resends = context.loop().nowMs() >= resendAtMs;
        private Outcome<Done> firstFailure = Done.OK;

        Round(ClusterLink link, SourceMetadata metadata, LinkReports reports) {
            this.link = link;
            this.source = context.sources().of(link);
            this.metadata = metadata;
            this.reports = reports;
        }

        CompletableFuture<Outcome<Done>> run() {
            seen = new HashMap<>();
            resendAtMs = resends ? context.loop().nowMs() + RESEND_MS : resendAtMs;
            return context.inTurn(
                            metadata.brokers().iterator(),
                            broker -> noting(context.then(source.groups(broker), ids -> copyAll(broker, ids))))
                    .thenApply(done -> firstFailure);
        }

        private CompletableFuture<Outcome<Done>> copyAll(Address coordinator, List<String> ids) {
            return context.inTurn(
                    Lists.partition(ids, GROUPS_AT_ONCE).iterator(),
                    some -> Futures.map(
                                    some,
                                    id -> noting(context.then(
                                            source.offsets(coordinator, id, false), offsets -> copy(id, offsets))))
                            .thenApply(all -> Done.OK));
        }

        private CompletableFuture<Outcome<Done>> copy(String groupId, Map<TopicPartition, OffsetCommit> offsets) {
            CopiedGroup.Builder group = select(link, groupId, offsets, reports, metadata, false);
            if (group.getEntriesCount() == 0) {
                return completedFuture(Done.OK);
            }
            long atSource =
                    offsets.values().stream().mapToLong(OffsetCommit::offset).sum();
            long fingerprint =
                    Hashing.murmur3_128().hashBytes(group.build().toByteArray()).asLong();
            Seen last = before.get(groupId);
            if (last != null && last.committed() == fingerprint && !resends) {
                seen.put(groupId, new Seen(atSource, fingerprint));
                return completedFuture(Done.OK);
            }
            group.setActiveAtSource(last != null && last.atSource() != atSource);
            CallScope scope = context.peers().backgroundScope(context.loop());
            return router.call(
                            scope,
                            RPC,
                            group.build(),
                            () -> groups.findCoordinator(groupId),
                            scope.after(COMMIT_TIMEOUT_MS))
                    .thenApply(outcome -> {
                        seen.put(
                                groupId,
                                new Seen(
                                        atSource,
                                        outcome.isOk() && !outcome.value().getActiveHere() ? fingerprint : 0));
                        return outcome.and(Done.OK);
                    });
        }

        private CompletableFuture<Outcome<Done>> noting(CompletableFuture<Outcome<Done>> step) {
            return step.thenApplyAsync(
                    outcome -> {
                        firstFailure = firstFailure.and(outcome);
                        return Done.OK;
                    },
                    context.loop());
        }
    }
}
