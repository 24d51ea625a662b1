package io.millrace.core.queue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.queue.proto.PeerAcquired;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.v1.RecordDecoder;
import io.millrace.core.share.AcquiredBatches;
import io.millrace.core.share.AcquiredRange;
import io.millrace.core.share.ShareFetch;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.core.share.ShareService;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.read.Lease;
import io.millrace.v1.DeliveredRecord;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.StoredRecord;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Turns what one fetch has acquired into plain records, and takes back those that exceed its byte limit once they are
 * decompressed. It runs at the leader, since a member with little credit acquires only a small part of a batch.
 */
final class AcquiredRecordDecoder {
    private final CallScope call;
    private final RequestScheduler scheduler;
    private final ShareService shares;
    private final ShareFetch fetch;
    private final ClientMemory.Charge charge;
    private final PeerAcquired.Builder response = PeerAcquired.newBuilder();
    private int bytesLeft;

    AcquiredRecordDecoder(CallScope call, RequestScheduler scheduler, ShareService shares, ShareFetch fetch) {
        this.call = call;
        this.scheduler = scheduler;
        this.shares = shares;
        this.fetch = fetch;
        this.charge = call.newWorkCharge();
        this.bytesLeft = fetch.limits().maxBytes();
    }

    /** Closes the result. */
    CompletableFuture<PeerAcquired> decode(ShareFetchResult result) {
        return Futures.inTurn(result.acquired().entrySet(), each -> add(each.getKey(), each.getValue()))
                .whenComplete((done, failure) -> {
                    if (failure != null || call.isOver()) {
                        result.batches().forEach(batches -> batches.undo().run());
                    }
                    result.close();
                })
                .thenApply(done ->
                        response.setLockDurationMs(result.lockDurationMs()).build());
    }

    private CompletableFuture<Done> add(PartitionId partition, Outcome<AcquiredBatches> acquired) {
        if (!acquired.isOk()) {
            return refuse(partition, acquired);
        }
        AcquiredBatches batches = acquired.value();
        if (bytesLeft <= 0) {
            batches.undo().run();
            return completedFuture(Done.DONE);
        }
        var ranges = new TreeMap<Long, AcquiredRange>();
        batches.ranges().forEach(range -> ranges.put(range.firstOffset(), range));
        return call.reserve(
                        charge,
                        (long) ClientMemory.HEAP_WEIGHT * batches.lease().sizeInBytes())
                .thenCompose(reserved -> RecordDecoder.decode(
                        call,
                        scheduler,
                        charge,
                        onHeap(batches.lease()),
                        new RecordDecoder.Selection(
                                ranges.firstKey(),
                                offset -> offset <= rangeAt(ranges, offset).lastOffset(),
                                (int) batches.recordCount(),
                                bytesLeft)))
                .thenApply(plain -> add(partition, batches, ranges, plain))
                .exceptionallyCompose(failure -> {
                    if (!(failure.getCause() instanceof RefusedException refusal)) {
                        return CompletableFuture.failedFuture(failure);
                    }
                    // The delivery of an unreadable record counts, so that the record reaches the delivery limit.
                    if (refusal.effect() != RefusedException.Effect.DATA_LOSS) {
                        batches.undo().run();
                    }
                    return refuse(partition, Outcome.refused(refusal.error(), refusal.reason()));
                });
    }

    private Done add(
            PartitionId partition,
            AcquiredBatches batches,
            NavigableMap<Long, AcquiredRange> ranges,
            FetchResponse plain) {
        PeerAcquired.Result.Builder result = response.addResultsBuilder()
                .setPartition(PeerMessages.encode(partition))
                .setLastAttempt(batches.isLastAttempt());
        for (StoredRecord record : plain.getRecordsList()) {
            result.addRecords(DeliveredRecord.newBuilder()
                    .setRecord(record)
                    .setDeliveryCount(rangeAt(ranges, record.getOffset()).deliveryCount()));
        }
        bytesLeft -= plain.getSerializedSize();
        long next = plain.getNextOffset();
        List<AcquiredRange> sent = ranges.headMap(next).values().stream()
                .map(range -> new AcquiredRange(
                        range.firstOffset(), Math.min(next - 1, range.lastOffset()), range.deliveryCount()))
                .toList();
        shares.countAsSent(
                partition, new AcquiredBatches(batches.lease(), sent, batches.isLastAttempt(), batches.undo()));
        List<AcquiredRange> rest = ranges.values().stream()
                .filter(range -> range.lastOffset() >= next)
                .map(range -> new AcquiredRange(
                        Math.max(next, range.firstOffset()), range.lastOffset(), range.deliveryCount()))
                .toList();
        if (!rest.isEmpty()) {
            shares.takeBack(fetch.groupId(), fetch.memberId(), partition, rest);
        }
        return Done.DONE;
    }

    private CompletableFuture<Done> refuse(PartitionId partition, Outcome<?> refusal) {
        response.addResultsBuilder()
                .setPartition(PeerMessages.encode(partition))
                .setRefusal(PeerMessages.encode(refusal));
        return completedFuture(Done.DONE);
    }

    /** The last range that starts at or before the offset. */
    private static AcquiredRange rangeAt(NavigableMap<Long, AcquiredRange> ranges, long offset) {
        return requireNonNull(ranges.floorEntry(offset)).getValue();
    }

    /** Decoding may move to another thread, and go on there after the call has ended and the lease is closed. */
    private static BatchRead onHeap(Lease lease) {
        return new BatchRead(
                ByteString.copyFrom(lease.bytes()), -1, -1, -1, List.of(), PartitionLeader.NO_DIVERGENCE, false);
    }
}
