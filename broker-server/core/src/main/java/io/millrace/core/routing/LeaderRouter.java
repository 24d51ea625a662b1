package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.ReplicaSelector;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.stats.ClientStats;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Appended;
import io.millrace.storage.read.TimedOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Takes writes, reads and offset lookups to a partition's leader, wherever that is, and follows it through elections until the deadline. */
public final class LeaderRouter {
    static final int NOT_LED_HERE = -1;

    private final MetadataCache metadata;
    private final LocalLeader local;
    private final PeerNetwork peers;
    private final ReplicaSelector selector;
    private final ClientQuotas quotas;
    private final ClientStats clients;

    /** Also serves what other brokers route to {@code local}. */
    public LeaderRouter(
            MetadataCache metadata,
            LocalLeader local,
            PeerNetwork peers,
            ReplicaSelector selector,
            ClientQuotas quotas,
            ClientStats clients) {
        this.selector = selector;
        this.clients = clients;
        this.metadata = metadata;
        this.local = local;
        this.peers = peers;
        this.quotas = quotas;
        new LeaderRpcHandlers(local).registerWith(peers);
    }

    /** No more at once than the caller's fetch quota allows in a burst. */
    public ReadLimits withinQuota(CallContext call, ReadLimits wanted) {
        QuotaMeter meter = quotas.meterOf(
                QuotaKind.FETCH,
                call.permissions().caller(),
                call.clientId(),
                call.loop().nowMs());
        return meter == null
                ? wanted
                : new ReadLimits(Math.min(wanted.maxBytes(), meter.burstBytes()), wanted.isolation(), wanted.rack());
    }

    /**
     * Counts one request's acknowledged batches for its client. Only the broker that the client has called knows who that is,
     * and only the leader counts them by topic, so a forwarded batch counts once in each.
     */
    public void countProduced(CallContext call, List<ByteString> acknowledged) {
        long records = 0;
        long bytes = 0;
        for (ByteString batch : acknowledged) {
            records += RecordBatches.recordCount(batch.asReadOnlyByteBuffer());
            bytes += batch.size();
        }
        clients.onProduced(call.clientName(), records, bytes);
    }

    /** Like {@link #countProduced}, for what one fetch has brought. */
    public void countFetched(CallContext call, List<Outcome<BatchRead>> reads) {
        long records = 0;
        long bytes = 0;
        for (Outcome<BatchRead> read : reads) {
            if (read.isOk()) {
                records += RecordBatches.recordCount(read.value().batches().asReadOnlyByteBuffer());
                bytes += read.value().batches().size();
            }
        }
        clients.onFetched(call.clientName(), records, bytes);
    }

    /** Whether a refused write may be retried: the error is transient, and a retry cannot duplicate the batch. */
    static boolean mayRepeat(BatchWrite write, ErrorCode error) {
        return ErrorKind.awaitsLeader(error)
                || (error == ErrorCode.LEADERSHIP_LOST && write.isIdempotent())
                // This is also how a leader says that the transaction's coordinator is moving or busy.
                || (error == ErrorCode.NOT_ENOUGH_REPLICAS
                        && !write.transactionalId().isEmpty());
    }

    /** Retries while that is safe. {@code mayBeWritten} says that an earlier attempt's outcome is unknown. */
    public CompletableFuture<Outcome<Appended>> append(
            CallScope call, BatchWrite write, Deadline deadline, boolean mayBeWritten) {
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
                        leader -> leader.append(call, write, deadline.remainingMs()))
                .thenApply(outcome -> outcome.isOk() || !isUncertain.get()
                        ? outcome
                        : Outcome.refused(
                                ErrorCode.LEADERSHIP_LOST, "The records may have been written. " + outcome.message()));
    }

    public CompletableFuture<Outcome<BatchRead>> fetch(
            CallScope call,
            ReadPosition position,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge,
            Deadline deadline) {
        Deadline waitEnd = deadline.minimum(call.after(maxWaitMs));
        Function<PartitionLeader, CompletableFuture<Outcome<BatchRead>>> read =
                source -> source.fetch(call, List.of(position), waitEnd.remainingMs(), limits, charge)
                        .thenApply(reads -> reads.get(0));
        Supplier<CompletableFuture<Outcome<BatchRead>>> atLeader =
                () -> retry(call, position.partition(), deadline, ErrorKind::awaitsLeader, read);
        return followsIn(limits.rack(), position.partition(), metadata.image())
                ? read.apply(local).thenCompose(own -> own.isOk() ? completedFuture(own) : atLeader.get())
                : atLeader.get();
    }

    /** Whether this broker is an in-sync follower in a client's rack, while the leader is in another. */
    boolean followsIn(String rack, PartitionId id, ClusterImage image) {
        Partition partition = image.partition(id);
        return partition != null && selector.followersIn(rack, partition, image).contains(metadata.nodeId());
    }

    ClusterImage image() {
        return metadata.image();
    }

    int nodeId() {
        return metadata.nodeId();
    }

    public CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallScope call, PartitionId partition, long timestampMs, Isolation isolation, Deadline deadline) {
        return retry(
                call,
                partition,
                deadline,
                ErrorKind::awaitsLeader,
                leader -> leader.findOffset(call, partition, timestampMs, isolation));
    }

    /** One attempt, for partitions that all have this leader. */
    CompletableFuture<List<Outcome<BatchRead>>> fetchAt(
            int brokerId,
            CallScope call,
            List<ReadPosition> positions,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        return leaderAt(brokerId).fetch(call, positions, maxWaitMs, limits, charge);
    }

    public LocalLeader local() {
        return local;
    }

    /** The leader epoch under which this broker leads the partition, or {@link #NOT_LED_HERE}. */
    int localEpoch(PartitionId id) {
        Partition partition = metadata.image().partition(id);
        return partition != null && partition.leader() == metadata.nodeId() ? partition.leaderEpoch() : NOT_LED_HERE;
    }

    /** The id of the broker that leads the partition. */
    public Outcome<Integer> leaderOf(PartitionId id) {
        return leaderOf(id, metadata.image());
    }

    static Outcome<Integer> leaderOf(PartitionId id, ClusterImage image) {
        Partition partition = image.partition(id);
        if (partition == null) {
            return Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "The topic has been deleted");
        }
        return partition.hasLeader()
                ? Outcome.ok(partition.leader())
                : Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Partition " + id.index() + " has no leader");
    }

    private PartitionLeader leaderAt(int brokerId) {
        return brokerId == metadata.nodeId() ? local : new RemoteLeader(metadata, peers, brokerId);
    }

    private <T> CompletableFuture<Outcome<T>> retry(
            CallScope call,
            PartitionId partition,
            Deadline deadline,
            Predicate<ErrorCode> isRetriable,
            Function<PartitionLeader, CompletableFuture<Outcome<T>>> attempt) {
        return call.retry(deadline, isRetriable, () -> {
            Outcome<PartitionLeader> leader = leaderOf(partition).map(this::leaderAt);
            return leader.then(() -> attempt.apply(leader.value()));
        });
    }
}
