package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Deadline;
import io.millrace.core.BrokerCore;
import io.millrace.core.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.grpc.Leader.Reading;
import io.millrace.grpc.Leader.Write;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Appended;
import io.millrace.storage.TimedOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;

/** Takes work to a partition's leader, wherever that is, and follows it through elections until the deadline. */
final class Leaders {
    static final int NOT_LED_HERE = -1;

    private final BrokerCore core;
    private final LocalLeader local;
    private final PeerChannels channels;

    Leaders(BrokerCore core, LocalLeader local, PeerChannels channels) {
        this.core = core;
        this.local = local;
        this.channels = channels;
    }

    /** Whether sending a refused write again can neither duplicate it nor be refused for the same reason for ever. */
    static boolean mayRepeat(Write write, ErrorCode error) {
        return Statuses.awaitsLeader(error)
                || (error == ErrorCode.LEADERSHIP_LOST && write.isIdempotent())
                // This is also how a leader says that the transaction's coordinator is moving or busy.
                || (error == ErrorCode.NOT_ENOUGH_REPLICAS
                        && !write.transactionalId().isEmpty());
    }

    /** @param mayBeWritten whether an earlier attempt's outcome is unknown */
    CompletableFuture<Outcome<Appended>> append(Call call, Write write, Deadline deadline, boolean mayBeWritten) {
        var isUncertain = new AtomicBoolean(mayBeWritten);
        Predicate<ErrorCode> mayPass = error -> {
            isUncertain.compareAndSet(false, error == ErrorCode.LEADERSHIP_LOST);
            return mayRepeat(write, error);
        };
        return retry(
                        call,
                        write.partition(),
                        deadline,
                        mayPass,
                        leader -> leader.append(call, write, Call.remainingMs(deadline)))
                .thenApply(outcome -> outcome.isOk() || !isUncertain.get()
                        ? outcome
                        : Outcome.refused(
                                ErrorCode.LEADERSHIP_LOST, "The records may have been written. " + outcome.message()));
    }

    CompletableFuture<Outcome<Read>> fetch(
            Call call,
            Position position,
            int maxWaitMs,
            Reading reading,
            ClientMemory.Charge charge,
            Deadline deadline) {
        Deadline waitEnd = deadline.minimum(Call.after(maxWaitMs));
        return retry(
                call,
                position.partition(),
                deadline,
                Statuses::awaitsLeader,
                leader -> leader.fetch(call, List.of(position), Call.remainingMs(waitEnd), reading, charge)
                        .thenApply(reads -> reads.get(0)));
    }

    CompletableFuture<Outcome<TimedOffset>> findOffset(
            Call call, PartitionId partition, long timestampMs, Isolation isolation, Deadline deadline) {
        return retry(
                call,
                partition,
                deadline,
                Statuses::awaitsLeader,
                leader -> leader.findOffset(call, partition, timestampMs, isolation));
    }

    /** One attempt, for partitions that all have this leader. */
    CompletableFuture<List<Outcome<Read>>> fetchAt(
            int brokerId,
            Call call,
            List<Position> positions,
            int maxWaitMs,
            Reading reading,
            ClientMemory.Charge charge) {
        Outcome<Leader> leader = reach(brokerId);
        return leader.isOk()
                ? leader.value().fetch(call, positions, maxWaitMs, reading, charge)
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

    private Outcome<Leader> reach(int brokerId) {
        if (brokerId == core.nodeId()) {
            return Outcome.ok(local);
        }
        Broker broker = core.image().broker(brokerId);
        return broker == null
                ? Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Cannot reach the leader, broker " + brokerId)
                : Outcome.ok(new RemoteLeader(core, brokerId, channels.to(broker)));
    }

    private <T> CompletableFuture<Outcome<T>> retry(
            Call call,
            PartitionId partition,
            Deadline deadline,
            Predicate<ErrorCode> mayPass,
            Function<Leader, CompletableFuture<Outcome<T>>> attempt) {
        return call.retry(deadline, mayPass, () -> {
            Outcome<Leader> leader = leaderOf(partition).flatMap(this::reach);
            return leader.then(() -> attempt.apply(leader.value()));
        });
    }
}
