package io.millrace.core.share;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.share.ShareCounts.Event;
import io.millrace.core.stats.TopicStats;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Shard;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Hands out and settles share groups' records in the partitions that this broker leads. It checks no permission. Thread-safe. */
public final class ShareService {
    /** Batches that do not lie side by side are copied to the heap. */
    private static final int MAX_FETCH_BYTES = 4 << 20;

    /** What a fetch has to do on one shard, in order. */
    private record Visit(ShardShares shard, List<Target> targets) {}

    private record Target(Topic topic, PartitionId id, boolean isFetched) {}

    private final ShareContext context;
    private final Supplier<ClusterImage> image;
    private final TopicStats traffic;
    private final Map<Shard, ShardShares> shards = new LinkedHashMap<>();

    public ShareService(ShareContext context, Supplier<ClusterImage> image, TopicStats traffic) {
        this.context = context;
        this.image = image;
        this.traffic = traffic;
        context.replicas().shards().forEach(shard -> shards.put(shard, new ShardShares(context, shard)));
    }

    /**
     * Completes on the loop. Cancelling ends the wait, and takes back what was acquired. A member may acknowledge in one call
     * while another waits.
     */
    public CompletableFuture<ShareFetchResult> fetch(ShareFetch fetch, Loop loop) {
        ClusterImage cluster = image.get();
        AcquireLimits wanted = fetch.limits();
        int maxBytes = Math.min(
                Math.max(1, wanted.maxBytes()),
                Math.min(MAX_FETCH_BYTES, context.configs().node().get(BrokerSettings.FETCH_MAX_BYTES)));
        var pending = new PendingShareFetch(
                fetch.memberId(),
                new AcquireLimits(wanted.maxWaitMs(), wanted.maxRecords(), maxBytes, wanted.isRecordLimit()),
                context.configOf(fetch.groupId(), cluster).lockDurationMs(),
                loop);
        var isFetched = new LinkedHashMap<PartitionId, Boolean>();
        fetch.partitions().forEach(id -> isFetched.put(id, true));
        fetch.acknowledgements().keySet().forEach(id -> isFetched.putIfAbsent(id, false));
        var visits = new LinkedHashMap<ShardShares, Visit>();
        isFetched.forEach((id, fetched) -> {
            Outcome<Topic> topic = topicOf(id, cluster);
            if (topic.isOk()) {
                visits.computeIfAbsent(shardOf(topic.value(), id), shard -> new Visit(shard, new ArrayList<>()))
                        .targets()
                        .add(new Target(topic.value(), id, fetched));
            } else {
                apply(fetch, pending, id, fetched, topic.refusal());
            }
        });
        CompletableFuture<ShareFetchResult> result = pending.result();
        visitNext(visits.values().iterator(), fetch, pending);
        return result;
    }

    /** Releases all that the member holds on this broker. Completes once that is stored, or cannot be. */
    public CompletableFuture<Done> release(String groupId, String memberId) {
        return Futures.map(
                        shards.values(),
                        shard -> CompletableFuture.supplyAsync(() -> shard.release(groupId, memberId), shard.loop())
                                .thenCompose(Function.identity()))
                .thenApply(released -> Done.DONE);
    }

    /** Like {@link AcquiredBatches#undo}, for some of the records that the member has acquired. */
    public void takeBack(String groupId, String memberId, PartitionId id, List<AcquiredRange> ranges) {
        Outcome<Topic> topic = topicOf(id, image.get());
        if (topic.isOk()) {
            ShardShares shard = shardOf(topic.value(), id);
            shard.loop().execute(() -> shard.takeBack(groupId, memberId, id, ranges));
        }
    }

    /** Makes finished offsets available again, as if never delivered. Succeeds once that is stored. Safe to repeat. */
    public CompletableFuture<Outcome<Done>> requeue(String groupId, PartitionId id, List<Long> offsets) {
        Outcome<Topic> topic = topicOf(id, image.get());
        return topic.then(() -> {
            var result = new CompletableFuture<Outcome<Done>>();
            ShardShares shard = shardOf(topic.value(), id);
            shard.loop().execute(() -> {
                Outcome<SharePartition> partition = shard.open(groupId, topic.value(), id.index());
                if (partition.isOk()) {
                    partition.value().requeue(offsets, result::complete);
                } else {
                    result.complete(partition.refusal());
                }
            });
            return result;
        });
    }

    /** Of the share-partitions that are loaded here. One is unloaded a minute after its last fetch. */
    public CompletableFuture<List<SharePartitionStats>> stats() {
        return Futures.map(shards.values(), shard -> CompletableFuture.supplyAsync(shard::stats, shard.loop()))
                .thenApply(parts -> parts.stream().flatMap(List::stream).toList());
    }

    public ShareCounts counts() {
        return context.counts();
    }

    public ShareMemory memory() {
        return context.memory();
    }

    /** Counts the records as delivered, and in their topic's metrics. */
    public void countAsSent(PartitionId partition, AcquiredBatches batches) {
        traffic.onFetched(
                partition.topicId(),
                (int) batches.recordCount(),
                batches.lease().sizeInBytes());
        context.counts().add(Event.DELIVERED, batches.recordCount());
        for (AcquiredRange range : batches.ranges()) {
            context.counts()
                    .add(
                            Event.REDELIVERED,
                            range.deliveryCount() > 1 ? range.lastOffset() - range.firstOffset() + 1 : 0);
        }
    }

    /** The shards take turns, so that the partitions get the fetch's limits in the order that the caller has chosen. */
    private void visitNext(Iterator<Visit> visits, ShareFetch fetch, PendingShareFetch pending) {
        if (!visits.hasNext()) {
            pending.onOffered(!fetch.partitions().isEmpty());
            return;
        }
        Visit visit = visits.next();
        visit.shard().loop().execute(() -> {
            for (Target target : visit.targets()) {
                apply(
                        fetch,
                        pending,
                        target.id(),
                        target.isFetched(),
                        visit.shard()
                                .open(
                                        fetch.groupId(),
                                        target.topic(),
                                        target.id().index()));
            }
            visitNext(visits, fetch, pending);
        });
    }

    private static void apply(
            ShareFetch fetch,
            PendingShareFetch pending,
            PartitionId id,
            boolean isFetched,
            Outcome<SharePartition> partition) {
        List<Acknowledgement> acknowledgements = fetch.acknowledgements().get(id);
        if (acknowledgements != null) {
            Consumer<Outcome<Done>> answer = pending.awaitAcknowledgement(id);
            if (partition.isOk() && !acknowledgements.isEmpty()) {
                partition.value().acknowledge(fetch.memberId(), acknowledgements, answer);
            } else {
                answer.accept(partition.and(Done.OK));
            }
        }
        if (isFetched && partition.isOk()) {
            partition.value().offer(pending, fetch.added().contains(id));
        } else if (isFetched) {
            pending.refuse(id, partition.refusal());
        }
    }

    private ShardShares shardOf(Topic topic, PartitionId id) {
        return requireNonNull(shards.get(context.replicas().shardOf(new TopicPartition(topic.name(), id.index()))));
    }

    private static Outcome<Topic> topicOf(PartitionId id, ClusterImage cluster) {
        return TopicRef.withId(id.topicId())
                .find(cluster)
                .flatMap(topic -> topic.partition(id.index()) == null
                        ? Refusals.unknownPartition(topic, id.index())
                        : Outcome.ok(topic));
    }
}
