package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Appended;
import io.millrace.storage.read.TimedOffset;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** This broker, for the partitions that it leads. */
public final class LocalLeader implements PartitionLeader {

    private final MetadataCache metadata;
    private final ProduceService produce;
    private final FetchService fetch;
    private final OffsetLookup offsets;
    private final LeadershipCheck leadership;
    private final TransactionCoordinator transactions;

    public LocalLeader(
            MetadataCache metadata,
            ProduceService produce,
            FetchService fetch,
            OffsetLookup offsets,
            TransactionCoordinator transactions,
            ControllerClient controller) {
        this.metadata = metadata;
        this.produce = produce;
        this.fetch = fetch;
        this.offsets = offsets;
        this.leadership = new LeadershipCheck(offsets, controller);
        this.transactions = transactions;
    }

    @Override
    public CompletableFuture<Outcome<Appended>> append(CallScope call, BatchWrite write, int timeoutMs) {
        // A copy, since the leader sets the offset and epoch in place, and an earlier attempt may yet be sent to
        // another broker.
        return append(call, write, ByteBuffer.wrap(write.batch().toByteArray()), timeoutMs);
    }

    /** Like {@link #append} without the copy, for a batch that nobody else reads. After a refusal its bytes are as before. */
    CompletableFuture<Outcome<Appended>> appendInPlace(CallScope call, BatchWrite write, int timeoutMs) {
        var batch = new BorrowedBatch(write.batch());
        return append(call, write, batch.bytes(), timeoutMs).thenApply(outcome -> {
            if (!outcome.isOk()) {
                batch.restore();
            }
            return outcome;
        });
    }

    private CompletableFuture<Outcome<Appended>> append(
            CallScope call, BatchWrite write, ByteBuffer batch, int timeoutMs) {
        Topic topic = topicOf(write.partition(), metadata.image());
        if (topic == null) {
            return completedFuture(notHere());
        }
        if (!write.transactionalId().isEmpty() && metadata.image().topic(InternalTopic.TRANSACTIONS) == null) {
            // findCoordinator creates __transaction_state, so the next attempt gets the coordinator's own error.
            return transactions
                    .findCoordinator(write.transactionalId())
                    .thenApply(found ->
                            Outcome.refused(ErrorCode.NOT_ENOUGH_REPLICAS, "No transactional id has been initialised"));
        }

        var transaction = write.transactionalId().isEmpty()
                ? null
                : new ProduceService.InTransaction(write.transactionalId(), true);
        ClientMemory.Charge charge = call.newWriteCharge();
        charge.set((long) ClientMemory.HEAP_WEIGHT * batch.capacity());
        return produce.append(
                        call,
                        call.loop(),
                        topic,
                        write.partition().index(),
                        batch,
                        write.acks(),
                        timeoutMs,
                        transaction,
                        null)
                .whenComplete((outcome, failure) -> charge.close());
    }

    @Override
    public CompletableFuture<List<Outcome<BatchRead>>> fetch(
            CallScope call,
            List<ReadPosition> positions,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        return lease(call, positions, maxWaitMs, limits).thenCompose(leased -> copy(call, leased, charge));
    }

    /** The batches stay in the log's mapping, which all readers share, until there is memory for this one's copy. */
    static CompletableFuture<List<Outcome<BatchRead>>> copy(
            CallScope call, List<Outcome<FetchedRecords>> leased, ClientMemory.Charge charge) {
        return read(call, leased, charge)
                .thenApply(reads ->
                        reads.stream().map(read -> read.map(BatchRead::onHeap)).toList())
                .whenComplete((reads, failure) -> FetchedRecords.close(leased));
    }

    /** Waits until the charge has room for a copy of the batches. The caller closes the leases. */
    static CompletableFuture<List<Outcome<BatchRead>>> read(
            CallScope call, List<Outcome<FetchedRecords>> leased, ClientMemory.Charge charge) {
        return call.reserve(charge, ClientMemory.HEAP_WEIGHT * FetchedRecords.sizeOf(leased))
                .thenApply(reserved -> {
                    var reads = new ArrayList<Outcome<BatchRead>>(leased.size());
                    leased.forEach(result -> reads.add(result.map(LocalLeader::readOf)));
                    return reads;
                });
    }

    LocalSubscription subscribe(CallScope call, ReadLimits limits) {
        return new LocalSubscription(call, fetch, leadership, limits);
    }

    /** The caller closes the results. */
    CompletableFuture<List<Outcome<FetchedRecords>>> lease(
            CallScope call, List<ReadPosition> positions, int maxWaitMs, ReadLimits readLimits) {
        ClusterImage image = metadata.image();
        var wanted = new ArrayList<FetchPosition>();
        for (ReadPosition each : positions) {
            Topic topic = topicOf(each.partition(), image);
            if (topic == null) {
                return completedFuture(Collections.nCopies(positions.size(), notHere()));
            }
            wanted.add(each.in(topic, readLimits));
        }
        return call.whileOpen(fetch.fetch(wanted, readLimits.waiting(maxWaitMs), call.loop()))
                .thenCompose(results -> leadership.confirm(call, wanted, results));
    }

    @Override
    public CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallScope call, PartitionId partition, long timestampMs, Isolation isolation) {
        Topic topic = topicOf(partition, metadata.image());
        if (topic == null) {
            return completedFuture(notHere());
        }
        return offsets.lookup(
                topic, partition.index(), ANY_EPOCH, OffsetQuery.of(timestampMs).under(isolation));
    }

    private static BatchRead readOf(FetchedRecords fetched) {
        ByteString batches =
                fetched.sizeInBytes() == 0 ? ByteString.EMPTY : UnsafeByteOperations.unsafeWrap(fetched.records());
        fetched.countAsSent();
        return new BatchRead(
                batches,
                fetched.highWatermark(),
                fetched.logStartOffset(),
                fetched.lastStableOffset(),
                fetched.abortedTransactions(),
                fetched.divergence() == null
                        ? NO_DIVERGENCE
                        : fetched.divergence().endOffset(),
                !batches.isEmpty());
    }

    private static @Nullable Topic topicOf(PartitionId partition, ClusterImage image) {
        return image.partition(partition) == null ? null : image.topic(partition.topicId());
    }

    /** Retriable, since the sender's metadata may be newer. If it is older, the sender's next attempt finds the topic deleted. */
    public <T> Outcome<T> notHere() {
        return Outcome.refused(
                ErrorCode.NOT_LEADER_OR_FOLLOWER, "Broker " + metadata.nodeId() + " does not know the partition");
    }
}
