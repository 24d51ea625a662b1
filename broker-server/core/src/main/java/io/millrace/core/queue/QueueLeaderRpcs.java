package io.millrace.core.queue;

import static io.millrace.core.peer.PeerMessages.decode;
import static io.millrace.core.peer.PeerMessages.encode;
import static io.millrace.core.queue.QueueCoordinatorRpcs.done;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.queue.proto.PeerAcknowledge;
import io.millrace.core.queue.proto.PeerAcknowledged;
import io.millrace.core.queue.proto.PeerAcquire;
import io.millrace.core.queue.proto.PeerAcquired;
import io.millrace.core.queue.proto.PeerInspectQueue;
import io.millrace.core.queue.proto.PeerQueueDone;
import io.millrace.core.queue.proto.PeerQueueStats;
import io.millrace.core.queue.proto.PeerReleaseMember;
import io.millrace.core.queue.proto.PeerRequeue;
import io.millrace.core.queue.proto.PeerTakeBack;
import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.Acknowledgement;
import io.millrace.core.share.AcquireLimits;
import io.millrace.core.share.AcquiredRange;
import io.millrace.core.share.ShareFetch;
import io.millrace.core.share.SharePartitionStats;
import io.millrace.core.share.ShareService;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The requests about share groups that a partition's leader answers for any broker, this one included. It checks no ACLs. */
public final class QueueLeaderRpcs {
    static final PeerRpc<PeerAcquire, PeerAcquired> ACQUIRE =
            new PeerRpc<>(PeerAcquire.getDefaultInstance(), PeerAcquired.getDefaultInstance());
    static final PeerRpc<PeerTakeBack, PeerQueueDone> TAKE_BACK =
            new PeerRpc<>(PeerTakeBack.getDefaultInstance(), PeerQueueDone.getDefaultInstance());
    static final PeerRpc<PeerAcknowledge, PeerAcknowledged> ACKNOWLEDGE =
            new PeerRpc<>(PeerAcknowledge.getDefaultInstance(), PeerAcknowledged.getDefaultInstance());
    static final PeerRpc<PeerReleaseMember, PeerQueueDone> RELEASE =
            new PeerRpc<>(PeerReleaseMember.getDefaultInstance(), PeerQueueDone.getDefaultInstance());
    static final PeerRpc<PeerRequeue, PeerQueueDone> REQUEUE =
            new PeerRpc<>(PeerRequeue.getDefaultInstance(), PeerQueueDone.getDefaultInstance());
    static final PeerRpc<PeerInspectQueue, PeerQueueStats> INSPECT =
            new PeerRpc<>(PeerInspectQueue.getDefaultInstance(), PeerQueueStats.getDefaultInstance());

    private final MetadataCache metadata;
    private final ShareService shares;
    private final OffsetLookup offsets;
    private final RequestScheduler scheduler;

    public QueueLeaderRpcs(
            MetadataCache metadata, ShareService shares, OffsetLookup offsets, RequestScheduler scheduler) {
        this.metadata = metadata;
        this.shares = shares;
        this.offsets = offsets;
        this.scheduler = scheduler;
    }

    public void registerWith(PeerNetwork peers) {
        peers.register(ACQUIRE, this::acquire);
        peers.register(TAKE_BACK, (call, request) -> takeBack(request));
        peers.register(ACKNOWLEDGE, this::acknowledge);
        peers.register(
                RELEASE,
                (call, request) -> done(shares.release(request.getGroupId(), request.getMemberId())
                        .thenApply(Outcome::ok)));
        peers.register(
                REQUEUE,
                (call, request) -> done(shares.requeue(
                        request.getGroupId(), decode(request.getPartition()), request.getOffsetsList())));
        peers.register(INSPECT, (call, request) -> inspect(request));
    }

    private CompletableFuture<Outcome<PeerAcquired>> acquire(CallScope call, PeerAcquire request) {
        var fetch = new ShareFetch(
                request.getGroupId(),
                request.getMemberId(),
                Map.of(),
                request.getPartitionsList().stream().map(PeerMessages::decode).toList(),
                request.getAddedList().stream().map(PeerMessages::decode).collect(Collectors.toSet()),
                new AcquireLimits(
                        request.getMaxWaitMs(),
                        request.getMaxRecords(),
                        request.getMaxBytes(),
                        /* isRecordLimit= */ true));
        return call.whileOpen(shares.fetch(fetch, call.loop()))
                .thenCompose(result -> new AcquiredRecordDecoder(call, scheduler, shares, fetch).decode(result))
                .thenApply(Outcome::ok);
    }

    private CompletableFuture<Outcome<PeerQueueDone>> takeBack(PeerTakeBack request) {
        List<AcquiredRange> ranges = request.getRangesList().stream()
                .map(each -> new AcquiredRange(each.getFirstOffset(), each.getLastOffset(), each.getDeliveryCount()))
                .toList();
        shares.takeBack(request.getGroupId(), request.getMemberId(), decode(request.getPartition()), ranges);
        return done(completedFuture(Done.OK));
    }

    @SuppressWarnings("EnumOrdinal") // The ordinals are Kafka's codes.
    private CompletableFuture<Outcome<PeerAcknowledged>> acknowledge(CallScope call, PeerAcknowledge request) {
        var acknowledgements = new LinkedHashMap<PartitionId, List<Acknowledgement>>();
        for (PeerAcknowledge.Partition partition : request.getPartitionsList()) {
            acknowledgements.put(
                    decode(partition.getPartition()),
                    partition.getRangesList().stream()
                            .map(each -> new Acknowledgement(
                                    each.getFirstOffset(),
                                    each.getLastOffset(),
                                    AcknowledgeType.byCode().get(each.getType())))
                            .toList());
        }
        return shares.fetch(
                        ShareFetch.acknowledging(request.getGroupId(), request.getMemberId(), acknowledgements),
                        call.loop())
                .thenApply(result -> {
                    var response = PeerAcknowledged.newBuilder().setLockDurationMs(result.lockDurationMs());
                    for (PartitionId partition : acknowledgements.keySet()) {
                        Outcome<Done> outcome =
                                requireNonNull(result.acknowledged().get(partition));
                        PeerAcknowledged.Result.Builder each = response.addResultsBuilder();
                        if (!outcome.isOk()) {
                            each.setRefusal(encode(outcome));
                        }
                    }
                    return Outcome.ok(response.build());
                });
    }

    private CompletableFuture<Outcome<PeerQueueStats>> inspect(PeerInspectQueue request) {
        return shares.stats()
                .thenCompose(all -> {
                    var loaded = new HashMap<PartitionId, SharePartitionStats>();
                    all.stream()
                            .filter(each -> each.groupId().equals(request.getGroupId()))
                            .forEach(each -> loaded.put(each.partition(), each));
                    return Futures.values(request.getPartitionsList().stream()
                            .map(PeerMessages::decode)
                            .map(id -> inspect(id, loaded.get(id)))
                            .toList());
                })
                .thenApply(partitions -> Outcome.ok(
                        PeerQueueStats.newBuilder().addAllPartitions(partitions).build()));
    }

    private CompletableFuture<Outcome<PeerQueueStats.Partition>> inspect(
            PartitionId id, @Nullable SharePartitionStats stats) {
        Topic topic = metadata.image().topic(id.topicId());
        if (topic == null) {
            return completedFuture(Outcome.refused(ErrorCode.UNKNOWN_TOPIC_ID, "No topic has this id."));
        }
        return offsets.extent(topic, id.index())
                .thenApply(outcome -> outcome.map(extent -> {
                    var partition = PeerQueueStats.Partition.newBuilder()
                            .setPartition(encode(id))
                            .setLogStartOffset(extent.start())
                            .setHighWatermark(extent.end());
                    if (stats != null) {
                        partition
                                .setInFlight(stats.inFlight())
                                .setWaiting(stats.waiting())
                                .setDeadLettersPending(stats.deadLettersPending())
                                .setProblem(stats.problem());
                    }
                    return partition.build();
                }));
    }
}
