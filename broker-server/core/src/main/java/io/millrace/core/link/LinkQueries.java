package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.call.CallContext;
import io.millrace.core.link.copy.LinkCopiers;
import io.millrace.core.link.copy.LinkMeter;
import io.millrace.core.link.proto.CompareLogs;
import io.millrace.core.link.proto.LinkQuery;
import io.millrace.core.link.proto.LinkReport;
import io.millrace.core.link.proto.LogComparison;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Describes and verifies links. Each operation checks the caller's ACLs. Thread-safe. */
public final class LinkQueries {
    /** This broker's part in a link: the partitions that it leads, and the problems that it has met. */
    public record LocalLink(LinkStatus status, long copiedBytes, long forwardedBytes) {}

    private final LinkContext context;
    private final LinkCopiers copiers;
    private final LinkDriver driver;
    private final RequestRouter router;

    /** A scrape must not wait for a shard that is stuck. */
    private final CachedMeasurement<List<LocalLink>> local =
            new CachedMeasurement<>(() -> measureLocal().thenApply(Outcome::ok));

    LinkQueries(LinkContext context, LinkCopiers copiers, LinkDriver driver, LinkVerifier verifier) {
        this.context = context;
        this.copiers = copiers;
        this.driver = driver;
        this.router = new RequestRouter(context.metadata(), context.peers());
        router.register(LinkReports.RPC, query -> report(query).thenApply(Outcome::ok));
        router.register(LinkVerifier.RPC, verifier::compare);
    }

    /** An empty name stands for all links. */
    public CompletableFuture<Outcome<List<LinkStatus>>> describe(Permissions permissions, String name) {
        LinkImage links = context.image().links();
        Outcome<List<ClusterLink>> wanted = permissions
                .toDescribeCluster()
                .flatMap(allowed -> name.isEmpty()
                        ? Outcome.ok(links.all())
                        : links.named(name).map(List::of));
        if (wanted.orElse(List.of()).isEmpty()) {
            return completedFuture(wanted.map(none -> List.of()));
        }
        return context.then(
                completedFuture(wanted),
                chosen -> BackgroundWork.all(
                        chosen.stream().map(link -> statusOf(link, permissions)).toList()));
    }

    /** For the metrics, whose endpoint has checked the caller. */
    public CompletableFuture<List<LocalLink>> local() {
        return context.image().links().byId().isEmpty()
                ? completedFuture(List.of())
                : local.get().thenApply(measured -> measured.orElse(List.of()));
    }

    private CompletableFuture<List<LocalLink>> measureLocal() {
        return Futures.map(
                context.image().links().all(),
                link -> report(LinkReports.query(link.id(), topicIdsOf(link), 0))
                        .thenApply(report -> {
                            LinkMeter meter = copiers.meterOf(link.id());
                            return new LocalLink(
                                    LinkStatus.of(link, new LinkReports(context.image(), List.of(report)), false),
                                    meter.copiedBytes(),
                                    meter.forwardedBytes());
                        }));
    }

    /** Compares the next part of one partition with the source. It reads with the link's rights, so it needs ALTER. */
    public CompletableFuture<Outcome<LogComparison>> verify(
            CallContext call, String name, TopicPartition partition, long fromOffset) {
        ClusterImage image = context.image();
        Outcome<Topic> found = call.permissions()
                .toAlterCluster()
                .and(image.links().named(name))
                .flatMap(link -> topicOf(link, partition.topic(), image))
                .flatMap(topic -> topic.partition(partition.partition()) == null
                        ? Refusals.unknownPartition(topic, partition.partition())
                        : Outcome.ok(topic));
        return found.then(() -> {
            var id = new PartitionId(found.value().id(), partition.partition());
            var request = CompareLogs.newBuilder()
                    .setTopicId(MetadataProtos.of(id.topicId()))
                    .setPartition(id.index())
                    .setFromOffset(fromOffset)
                    .build();
            return router.call(
                    call,
                    LinkVerifier.RPC,
                    request,
                    () -> {
                        Partition state = context.image().partition(id);
                        return completedFuture(
                                state == null ? Refusals.unknownTopic(partition.topic()) : Outcome.ok(state.leader()));
                    },
                    call.deadline());
        });
    }

    static Outcome<Topic> topicOf(ClusterLink link, String name, ClusterImage image) {
        Topic topic = image.topic(name);
        LinkedTopic linked = topic == null ? null : image.links().topic(topic.id());
        return topic == null
                        || linked == null
                        || linked.linkId() != link.id()
                        || linked.state() == LinkedTopic.State.REPLACING
                ? Outcome.refused(
                        ErrorCode.RESOURCE_NOT_FOUND,
                        "Link '" + link.name() + "' has not copied a topic " + Text.quote(name) + ".")
                : Outcome.ok(topic);
    }

    /** Call it on the loop. */
    private CompletableFuture<Outcome<LinkStatus>> statusOf(ClusterLink link, Permissions permissions) {
        return LinkReports.gather(context, link.id(), topicIdsOf(link), 0)
                .thenApply(outcome -> outcome.map(
                        reports -> LinkStatus.of(link, reports, true).withTopics(permissions::seesTopic)));
    }

    private List<UUID> topicIdsOf(ClusterLink link) {
        return context.image().links().topicsOf(link.id()).stream()
                .map(LinkedTopic::topicId)
                .toList();
    }

    private CompletableFuture<LinkReport> report(LinkQuery query) {
        return copiers.report(query)
                .thenApplyAsync(
                        partitions -> LinkReport.newBuilder()
                                .addAllPartitions(partitions)
                                .addAllProblems(driver.problemsOf(query.getLinkId()))
                                .build(),
                        context.loop());
    }
}
