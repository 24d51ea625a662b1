package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.proto.LinkQuery;
import io.millrace.core.link.proto.LinkReport;
import io.millrace.core.link.proto.SyncProblem;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.peer.PeerRpc;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.HeldTopic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the brokers have reported on some topics of a link. Only a partition's present leader counts. */
final class LinkReports {
    static final PeerRpc<LinkQuery, LinkReport> RPC =
            new PeerRpc<>(LinkQuery.getDefaultInstance(), LinkReport.getDefaultInstance());

    private static final int TIMEOUT_MS = 1000;

    private final ClusterImage image;
    private final Map<PartitionId, CopyReport> byPartition = new HashMap<>();
    private final List<SyncProblem> problems = new ArrayList<>();

    LinkReports(ClusterImage image, List<LinkReport> reports) {
        this.image = image;
        for (LinkReport report : reports) {
            problems.addAll(report.getProblemsList());
            for (CopyReport each : report.getPartitionsList()) {
                var id = new PartitionId(MetadataProtos.uuid(each.getTopicId()), each.getPartition());
                Partition partition = image.partition(id);
                if (partition != null && partition.leaderEpoch() == each.getLeaderEpoch()) {
                    byPartition.put(id, each);
                }
            }
        }
    }

    static LinkQuery query(long linkId, Collection<UUID> topicIds, long quietMs) {
        return LinkQuery.newBuilder()
                .setLinkId(linkId)
                .addAllTopicIds(topicIds.stream().map(MetadataProtos::of).toList())
                .setQuietMs(quietMs)
                .build();
    }

    /** Asks all active brokers. It is never refused: one that does not answer has reported nothing. Call it on the loop. */
    static CompletableFuture<Outcome<LinkReports>> gather(
            LinkContext context, long linkId, Collection<UUID> topicIds, long quietMs) {
        var request = RPC.request(query(linkId, topicIds, quietMs), TIMEOUT_MS);
        return Futures.values(context.image().brokers().stream()
                        .filter(RegisteredBroker::isActive)
                        .map(broker -> context.ask(broker.id(), request))
                        .toList())
                .thenApply(reports -> Outcome.ok(new LinkReports(context.image(), reports)));
    }

    /** Like {@link #gather}, for a caller that needs no problems of the sync, and so need ask nobody about no topics. */
    static CompletableFuture<Outcome<LinkReports>> onPartitions(
            LinkContext context, long linkId, Collection<UUID> topicIds) {
        return topicIds.isEmpty()
                ? completedFuture(Outcome.ok(new LinkReports(context.image(), List.of())))
                : gather(context, linkId, topicIds, 0);
    }

    /** The image against which the reports were checked. */
    ClusterImage image() {
        return image;
    }

    List<SyncProblem> problems() {
        return problems;
    }

    @Nullable
    CopyReport of(UUID topicId, int partition) {
        return byPartition.get(new PartitionId(topicId, partition));
    }

    /** Those that have come, in order of partition. */
    List<CopyReport> of(Topic topic) {
        return IntStream.range(0, topic.partitionCount())
                .mapToObj(index -> of(topic.id(), index))
                .filter(Objects::nonNull)
                .toList();
    }

    /** Whether every partition's leader has reported, and the test holds for each. */
    boolean all(Topic topic, Predicate<CopyReport> test) {
        return of(topic).stream().filter(test).count() == topic.partitionCount();
    }

    /** The topic as the controller must still find it, if it is to act on the reports. */
    static HeldTopic heldTopic(Topic topic, long attempt) {
        return HeldTopic.newBuilder()
                .setTopicId(MetadataProtos.of(topic.id()))
                .setAttempt(attempt)
                .addAllLeaderEpochs(
                        topic.partitions().stream().map(Partition::leaderEpoch).toList())
                .build();
    }
}
