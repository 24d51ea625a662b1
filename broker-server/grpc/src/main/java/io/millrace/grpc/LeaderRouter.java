package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Deadline;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.PartitionLeader.BatchRead;
import io.millrace.grpc.PartitionLeader.BatchWrite;
import io.millrace.grpc.PartitionLeader.ReadLimits;
import io.millrace.grpc.PartitionLeader.ReadPosition;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.Appended;
import io.millrace.storage.read.TimedOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;

/** Takes work to a partition's leader, wherever that is, and follows it through elections until the deadline. */
final class LeaderRouter {
    static final int NOT_LED_HERE = -1;

    private final BrokerServer core;
    private final LocalLeader local;
    private final PeerChannels channels;

    LeaderRouter(BrokerServer core, LocalLeader local, PeerChannels channels) {
        this.core = core;
        this.local = local;
        this.channels = channels;
    }

    /** Whether sending a refused write again can neither duplicate it nor be refused for the same reason for ever. */
    static boolean mayRepeat(BatchWrite write, ErrorCode error) {
        return Statuses.awaitsLeader(error)
                || (error == ErrorCode.LEADERSHIP_LOST && write.isIdempotent())
                // This is also how a leader says that the transaction's coordinator is moving or busy.
                || (error == ErrorCode.NOT_ENOUGH_REPLICAS
                        && !write.transactionalId().isEmpty());
    }

    /** @param mayBeWritten whether an earlier attempt's outcome is unknown */
    CompletableFuture<Outcome<Appended>> append(
            CallContext call, BatchWrite write, Deadline deadline, boolean mayBeWritten) {
        var isUncertain = new AtomicBoolean(mayBeWritten);
        Predicate<ErrorCode> isRetriable = error -> {
            isUncertain.compareAndSet(false, error == ErrorCode.LEADERSHIP_LOST);
            return mayRepeat(write, error);
        };
        return retry(
                        call,
                        write.partition(),
                        deadline,
                        isRetriable,
                        leader -> leader.append(call, write, CallContext.remainingMs(deadline)))
                .thenApply(outcome -> outcome.isOk() || !isUncertain.get()
                        ? outcome
                        : Outcome.refused(
                                ErrorCode.LEADERSHIP_LOST, "The records may have been written. " + outcome.message()));
    }

    CompletableFuture<Outcome<BatchRead>> fetch(
            CallContext call,
            ReadPosition position,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge,
            Deadline deadline) {
        Deadline waitEnd = deadline.minimum(CallContext.after(maxWaitMs));
        return retry(
                call,
                position.partition(),
                deadline,
                Statuses::awaitsLeader,
                leader -> leader.fetch(call, List.of(position), CallContext.remainingMs(waitEnd), limits, charge)
                        .thenApply(reads -> reads.get(0)));
    }

    CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallContext call, PartitionId partition, long timestampMs, Isolation isolation, Deadline deadline) {
        return retry(
                call,
                partition,
                deadline,
                Statuses::awaitsLeader,
                leader -> leader.findOffset(call, partition, timestampMs, isolation));
    }

    /** One attempt, for partitions that all have this leader. */
    CompletableFuture<List<Outcome<BatchRead>>> fetchAt(
            int brokerId,
            CallContext call,
            List<ReadPosition> positions,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        Outcome<PartitionLeader> leader = reach(brokerId);
        return leader.isOk()
                ? leader.value().fetch(call, positions, maxWaitMs, limits, charge)
                : completedFuture(Collections.nCopies(positions.size(), leader.refusal()));
    }

    LocalLeader local() {
        return local;
    }

    /** The leader epoch under which this broker leads the partition, or {@link #NOT_LED_HERE}. */
    int localEpoch(PartitionId id) {
        Partition partition = core.image().partition(id);
        return partition != null && partition.leader() == core.nodeId() ? partition.leaderEpoch() : NOT_LED_HERE;
    }

    /** The id of the broker that leads the partition. */
    Outcome<Integer> leaderOf(PartitionId id) {
        Partition partition = core.image().partition(id);
        if (partition == null) {
            return Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "The topic has been deleted");
        }
        return partition.hasLeader()
                ? Outcome.ok(partition.leader())
                : Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Partition " + id.index() + " has no leader");
    }

    private Outcome<PartitionLeader> reach(int brokerId) {
        if (brokerId == core.nodeId()) {
            return Outcome.ok(local);
        }
        RegisteredBroker broker = core.image().broker(brokerId);
        return broker == null
                ? Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Cannot reach the leader, broker " + brokerId)
                : Outcome.ok(new RemoteLeader(core, brokerId, channels.to(broker)));
    }

    private <T> CompletableFuture<Outcome<T>> retry(
            CallContext call,
            PartitionId partition,
            Deadline deadline,
            Predicate<ErrorCode> isRetriable,
            Function<PartitionLeader, CompletableFuture<Outcome<T>>> attempt) {
        return call.retry(deadline, isRetriable, () -> {
            Outcome<PartitionLeader> leader = leaderOf(partition).flatMap(this::reach);
            return leader.then(() -> attempt.apply(leader.value()));
        });
    }
}
