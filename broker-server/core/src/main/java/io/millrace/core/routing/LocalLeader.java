package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.fetch.ReadSource;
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
        // A copy for each attempt, since the leader sets the offset and epoch in place.
        var batch = ByteBuffer.wrap(write.batch().toByteArray());
        var transaction = write.transactionalId().isEmpty()
                ? null
                : new ProduceService.InTransaction(write.transactionalId(), true);
        ClientMemory.Charge copy = call.newWriteCharge();
        copy.set((long) ClientMemory.HEAP_WEIGHT * batch.capacity());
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
                .whenComplete((outcome, failure) -> copy.close());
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
        return call.reserve(charge, ClientMemory.HEAP_WEIGHT * FetchedRecords.sizeOf(leased))
                .thenApply(reserved -> leased.stream()
                        .map(result -> result.map(LocalLeader::readOf))
                        .toList())
                .whenComplete((reads, failure) -> FetchedRecords.close(leased));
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
            wanted.add(new FetchPosition(
                    topic,
                    each.partition().index(),
                    ANY_EPOCH,
                    each.offset(),
                    each.lastEpoch(),
                    readLimits.maxBytes()));
        }
        var limits = new FetchLimits(
                maxWaitMs,
                1,
                readLimits.maxBytes(),
                readLimits.isolation(),
                readLimits.rack().isEmpty() ? ReadSource.LEADER : ReadSource.ANY_REPLICA);
        return call.whileOpen(fetch.fetch(wanted, limits, call.loop()))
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
                topic, partition.index(), ANY_EPOCH, queryFor(timestampMs).under(isolation));
    }

    private static OffsetQuery queryFor(long timestampMs) {
        if (timestampMs == MAX_TIMESTAMP) {
            return OffsetQuery.MAX_TIMESTAMP;
        }
        if (timestampMs == EARLIEST) {
            return OffsetQuery.EARLIEST;
        }
        return timestampMs == LATEST ? OffsetQuery.LATEST : OffsetQuery.atOrAfter(timestampMs);
    }

    /** With a copy, no slow client and no cancelled call can keep a segment leased. */
    private static BatchRead readOf(FetchedRecords fetched) {
        var batches = ByteString.copyFrom(fetched.records());
        fetched.countAsSent();
        return new BatchRead(
                batches,
                fetched.highWatermark(),
                fetched.logStartOffset(),
                fetched.lastStableOffset(),
                fetched.abortedTransactions(),
                fetched.divergence() == null
                        ? NO_DIVERGENCE
                        : fetched.divergence().endOffset());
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
