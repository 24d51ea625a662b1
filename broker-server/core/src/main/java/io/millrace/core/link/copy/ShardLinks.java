package io.millrace.core.link.copy;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.proto.LinkQuery;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.produce.RejectedSequences;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Id;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.runtime.CoalescedTask;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** All links' work on one shard, for the partitions that it leads. Use it only on that shard. */
final class ShardLinks {
    private static final int PROOF_TIMEOUT_MS = 5000;

    /** The fetches of all links and shards may take a sixteenth of the heap's size, outside the heap. */
    private static final int HEAP_PARTS = 16;

    private record Led(PartitionCopy copy, PromotionCheck check) {}

    private final LinkContext context;
    private final ReplicaManager replicas;
    private final Shard shard;
    private final LongFunction<LinkMeter> meters;
    private final RejectedSequences rejected;
    private final CoalescedTask reviewTask;
    private final Map<Long, ShardLink> links = new TreeMap<>();
    private final Map<PartitionId, ForwardedWrites> forwarded = new TreeMap<>();
    private Map<PartitionId, Led> led = Map.of();
    private CompletableFuture<?> openProof = completedFuture(Done.DONE);
    private @Nullable CompletableFuture<Outcome<ClusterImage>> nextProof;
    private boolean isClosed;

    ShardLinks(
            LinkContext context,
            ReplicaManager replicas,
            Shard shard,
            LongFunction<LinkMeter> meters,
            RejectedSequences rejected) {
        this.rejected = rejected;
        this.context = context;
        this.replicas = replicas;
        this.shard = shard;
        this.meters = meters;
        this.reviewTask = new CoalescedTask(shard.loop(), this::review);
    }

    void onImage() {
        reviewTask.request();
    }

    void close() {
        isClosed = true;
        review();
    }

    boolean isClosed() {
        return isClosed;
    }

    /** See {@link WriteForwarder#offer}. */
    boolean offer(TopicPartition name, UUID topicId, Write write) {
        LinkImage image = shard.image().links();
        LinkedTopic linked = image.topic(topicId);
        if (linked == null && forwarded.isEmpty()) {
            return false;
        }
        RecordBatch batch = write.batch();
        ClusterLink link = linked == null ? null : image.byId().get(linked.linkId());
        var id = new PartitionId(topicId, name.partition());
        if (link != null && batch.hasProducerId() && batch.producerId() < link.legacyProducerIds()) {
            write.reply()
                    .accept(Outcome.refused(
                            ErrorCode.POLICY_VIOLATION,
                            "Producer id " + batch.producerId() + " may also be in use at the source of link '"
                                    + link.name() + "'. Restart the producer, which gives it a new id."));
        } else if (batch.isTransactional() && image.isCopy(topicId)) {
            write.reply()
                    .accept(
                            Outcome.refused(
                                    ErrorCode.POLICY_VIOLATION,
                                    "Topic '" + name.topic()
                                            + "' is copied by a link, which cannot pass transactions to its source. Move this producer after the promotion: millrace link promote"));
        } else if (!batch.isTransactional() && (image.awaitsPromotion(topicId) || forwarded.containsKey(id))) {
            forwarded
                    .computeIfAbsent(id, absent -> new ForwardedWrites(this, context, shard, name, id, rejected))
                    .add(write);
        } else {
            return false;
        }
        return true;
    }

    void forget(PartitionId id, ForwardedWrites writes) {
        forwarded.remove(id, writes);
    }

    @Nullable
    PartitionCopy copyOf(PartitionId id) {
        Led own = led.get(id);
        return own == null ? null : own.copy();
    }

    /** An image that was current after this call. Callers share the quorum's commit. */
    CompletableFuture<Outcome<ClusterImage>> provenImage() {
        if (nextProof == null) {
            nextProof = openProof.thenComposeAsync(
                    previous -> {
                        nextProof = null;
                        CompletableFuture<Outcome<ClusterImage>> proof =
                                context.controller().provenImage(PROOF_TIMEOUT_MS);
                        openProof = proof;
                        return proof;
                    },
                    shard.loop());
        }
        return nextProof;
    }

    List<CopyReport> report(LinkQuery query) {
        var reports = new ArrayList<CopyReport>();
        for (Id topicId : query.getTopicIdsList()) {
            Topic topic = shard.image().topic(MetadataProtos.uuid(topicId));
            for (int index = 0; topic != null && index < topic.partitionCount(); index++) {
                Outcome<Leader> leader = shard.leader(new TopicPartition(topic.name(), index), topic.id(), -1);
                if (leader.isOk()) {
                    reports.add(reportOn(topic, index, leader.value(), query.getQuietMs()));
                }
            }
        }
        return reports;
    }

    private CopyReport reportOn(Topic topic, int index, Leader leader, long quietMs) {
        var id = new PartitionId(topic.id(), index);
        LinkedTopic linked = shard.image().links().topic(id.topicId());
        var report = CopyReport.newBuilder()
                .setTopicId(MetadataProtos.of(id.topicId()))
                .setPartition(id.index())
                .setLeaderEpoch(leader.leaderEpoch())
                .setAttempt(linked == null ? 0 : linked.attempt())
                .setEmpty(leader.log().endOffset() == 0)
                .setCopiedOffset(leader.copy().copiedOffset())
                .setSourceEndOffset(-1);
        Led own = led.get(id);
        if (own != null && linked != null && linked.isCopy()) {
            ForwardedWrites writes = forwarded.get(id);
            report.setSourceEndOffset(own.copy().sourceEndOffset())
                    .setLagMs(own.copy().lagMs())
                    .setProblem(own.copy().problem())
                    .setObstacle(own.check().obstacle(topic, leader, quietMs))
                    .setDrained(linked.holdsWrites()
                            && (writes == null || writes.isSettled())
                            && own.check().isDrained(leader, linked.attempt()));
        }
        return report.build();
    }

    private void review() {
        LinkImage image = shard.image().links();
        var nowLed = new TreeMap<PartitionId, Led>();
        var byLink = new TreeMap<Long, List<PartitionCopy>>();
        for (LinkedTopic linked : image.topics().values()) {
            if (linked.isCopy() && !isClosed) {
                collect(linked, nowLed, byLink);
            }
        }
        led = nowLed;
        List.copyOf(links.keySet()).stream()
                .filter(id -> !byLink.containsKey(id))
                .forEach(id -> requireNonNull(links.remove(id)).close());
        long fetchBytes = Runtime.getRuntime().maxMemory()
                / HEAP_PARTS
                / replicas.shards().size()
                / Math.max(1, byLink.size());
        byLink.forEach((id, copies) ->
                requireNonNull(links.get(id)).update(image.withId(id).value(), copies, fetchBytes));
        context.sources().retain(byLink.keySet());
        List.copyOf(forwarded.values()).forEach(ForwardedWrites::wake);
    }

    private void collect(LinkedTopic linked, Map<PartitionId, Led> nowLed, Map<Long, List<PartitionCopy>> byLink) {
        Topic topic = requireNonNull(shard.image().topic(linked.topicId()));
        for (int index = 0; index < topic.partitionCount(); index++) {
            var name = new TopicPartition(topic.name(), index);
            if (topic.partitions().get(index).leader() == context.metadata().nodeId()
                    && replicas.shardOf(name).equals(shard)) {
                ShardLink link = links.computeIfAbsent(
                        linked.linkId(),
                        id -> new ShardLink(
                                context, shard, shard.image().links().withId(id).value(), meters.apply(id)));
                var id = new PartitionId(topic.id(), index);
                Led own = led.get(id);
                if (own == null || !own.copy().link().equals(link)) {
                    var copy = new PartitionCopy(link, shard, name, linked);
                    own = new Led(copy, new PromotionCheck(copy));
                }
                nowLed.put(id, own);
                byLink.computeIfAbsent(linked.linkId(), first -> new ArrayList<>())
                        .add(own.copy());
            }
        }
    }
}
