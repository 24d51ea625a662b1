package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.core.Appends;
import io.millrace.core.BrokerCore;
import io.millrace.core.FetchLimits;
import io.millrace.core.FetchPosition;
import io.millrace.core.Fetched;
import io.millrace.core.Isolation;
import io.millrace.core.OffsetQuery;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.grpc.Leader.Reading;
import io.millrace.grpc.Leader.Write;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Appended;
import io.millrace.storage.TimedOffset;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** This broker, for the partitions that it leads. */
final class LocalLeader implements Leader {

    private final BrokerCore core;

    LocalLeader(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Outcome<Appended>> append(Call call, Write write, int timeoutMs) {
        Topic topic = topicOf(write.partition(), core.image());
        if (topic == null) {
            return completedFuture(notHere());
        }
        if (!write.transactionalId().isEmpty() && core.image().topic(InternalTopic.TRANSACTIONS) == null) {
            // Looking for the coordinator creates its topic, so that the next attempt hears what is wrong with the id.
            return core.transactions()
                    .locate(write.transactionalId())
                    .thenApply(found ->
                            Outcome.refused(ErrorCode.NOT_ENOUGH_REPLICAS, "No transactional id has been initialised"));
        }
        // A copy for each attempt, since the core stamps the batch in place.
        var batch = ByteBuffer.wrap(write.batch().toByteArray());
        var transaction =
                write.transactionalId().isEmpty() ? null : new Appends.InTransaction(write.transactionalId(), true);
        ClientMemory.Charge copy = call.newWriteCharge();
        copy.set((long) ClientMemory.HEAP_WEIGHT * batch.capacity());
        return core.appends()
                .append(call, topic, write.partition().index(), batch, write.acks(), timeoutMs, transaction)
                .whenComplete((outcome, failure) -> copy.close());
    }

    @Override
    public CompletableFuture<List<Outcome<Read>>> fetch(
            Call call, List<Position> positions, int maxWaitMs, Reading reading, ClientMemory.Charge charge) {
        return lease(call, positions, maxWaitMs, reading).thenCompose(leased -> copy(call, leased, charge));
    }

    /** The batches stay in the log's mapping, which all readers share, until there is memory for this one's copy. */
    static CompletableFuture<List<Outcome<Read>>> copy(
            Call call, List<Outcome<Fetched>> leased, ClientMemory.Charge charge) {
        return call.reserve(charge, ClientMemory.HEAP_WEIGHT * Fetched.sizeOf(leased))
                .thenApply(reserved -> leased.stream()
                        .map(result -> result.map(LocalLeader::readOf))
                        .toList())
                .whenComplete((reads, failure) -> Fetched.close(leased));
    }

    /** The caller closes the results. */
    CompletableFuture<List<Outcome<Fetched>>> lease(
            Call call, List<Position> positions, int maxWaitMs, Reading reading) {
        ClusterImage image = core.image();
        var wanted = new ArrayList<FetchPosition>();
        for (Position each : positions) {
            Topic topic = topicOf(each.partition(), image);
            if (topic == null) {
                return completedFuture(Collections.nCopies(positions.size(), notHere()));
            }
            wanted.add(new FetchPosition(
                    topic, each.partition().index(), ANY_EPOCH, each.offset(), each.lastEpoch(), reading.maxBytes()));
        }
        var limits = new FetchLimits(maxWaitMs, 1, reading.maxBytes(), reading.isolation());
        return call.whileOpen(core.fetches().fetch(wanted, limits, call.loop()));
    }

    @Override
    public CompletableFuture<Outcome<TimedOffset>> findOffset(
            Call call, PartitionId partition, long timestampMs, Isolation isolation) {
        Topic topic = topicOf(partition, core.image());
        if (topic == null) {
            return completedFuture(notHere());
        }
        return core.offsets()
                .lookup(
                        topic,
                        partition.index(),
                        ANY_EPOCH,
                        queryFor(timestampMs).under(isolation));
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
    private static Read readOf(Fetched fetched) {
        var batches = ByteString.copyFrom(fetched.records());
        return new Read(
                batches,
                fetched.highWatermark(),
                fetched.logStartOffset(),
                fetched.lastStableOffset(),
                fetched.abortedTransactions(),
                fetched.divergence() == null ? NOWHERE : fetched.divergence().endOffset());
    }

    private static @Nullable Topic topicOf(PartitionId partition, ClusterImage image) {
        return image.partition(partition) == null ? null : image.topic(partition.topicId());
    }

    /** The asker's image may be ahead of ours. If it is behind, its next attempt finds the topic gone. */
    <T> Outcome<T> notHere() {
        return Outcome.refused(
                ErrorCode.NOT_LEADER_OR_FOLLOWER, "Broker " + core.nodeId() + " does not know the partition");
    }
}
