package io.millrace.core.transactions;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.proto.Enlist;
import io.millrace.core.proto.PeerCall;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Shard;
import io.millrace.runtime.CoalescedTask;
import io.millrace.storage.producer.ActiveProducer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Prevents hanging transactions in one shard's partitions (KIP-890). A transaction's first write to a partition waits
 * until the coordinator has confirmed that a marker will follow. A marker is refused if it could end a later
 * transaction than its own.
 */
final class TransactionVerifier {
    private record Key(PartitionId partition, long producerId) {}

    private record UnverifiedWrite(LeaderHandle handle, TransactionalWriter writer, Consumer<Outcome<Done>> callback) {}

    /** One producer's writes to one partition, queued behind the first while that is being verified. */
    private static final class PendingVerification {
        final Key key;
        final UnverifiedWrite first;

        /** Connection limits bound how many there are. */
        final List<UnverifiedWrite> writes = new ArrayList<>(1);

        CoordinatorSequence latestMarker = CoordinatorSequence.EARLIEST;

        PendingVerification(Key key, UnverifiedWrite first) {
            this.key = key;
            this.first = first;
            writes.add(first);
        }
    }

    private final Shard shard;
    private final CoalescedTask flush;
    private final TransactionRpcs transactionRpcs;
    private final Map<Key, PendingVerification> pending = new HashMap<>();
    private final Map<TransactionalWriter, List<PendingVerification>> unsent = new LinkedHashMap<>();

    /** The latest marker's sequence, by {@code __transaction_state} partition. */
    private final Map<Integer, CoordinatorSequence> latestSequences = new HashMap<>();

    TransactionVerifier(Shard shard, TransactionRpcs transactionRpcs) {
        this.shard = shard;
        this.flush = new CoalescedTask(shard.loop(), () -> {
            unsent.forEach(this::sendVerification);
            unsent.clear();
        });
        this.transactionRpcs = transactionRpcs;
    }

    /**
     * A successful result holds only until the callback returns. One producer's callbacks run in the order of its
     * writes.
     */
    void verify(LeaderHandle handle, TransactionalWriter writer, Consumer<Outcome<Done>> callback) {
        verify(new UnverifiedWrite(handle, writer, callback));
    }

    /**
     * Refuses a marker that a later one has overtaken. A resent marker's first copy may arrive last, when the producer
     * is in its next transaction under the same epoch. If the marker is still needed, its sender retries.
     */
    boolean acceptMarker(LeaderHandle handle, long producerId, int coordinatorPartition, CoordinatorSequence sequence) {
        if (latestSequences
                .getOrDefault(coordinatorPartition, CoordinatorSequence.EARLIEST)
                .isAfter(sequence)) {
            return false;
        }
        latestSequences.put(coordinatorPartition, sequence);
        PendingVerification verification = pending.get(new Key(handle.id(), producerId));
        if (verification != null) {
            verification.latestMarker = sequence;
        }
        return true;
    }

    private void verify(UnverifiedWrite write) {
        ProducerIdentity producer = write.writer.producer();
        var key = new Key(write.handle.id(), producer.id());
        PendingVerification verification = pending.get(key);
        if (verification != null) {
            verification.writes.add(write);
        } else if (!write.handle.isCurrent()) {
            write.callback.accept(Outcome.refused(
                    ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker no longer leads " + write.handle.name() + "."));
        } else if (write.handle.leader().log().hasOpenTransaction(producer.id(), producer.epoch())) {
            write.callback.accept(Done.OK);
        } else {
            open(new PendingVerification(key, write));
        }
    }

    /** The partitions of one Produce request share a verification, and so one write of the coordinator. */
    private void open(PendingVerification verification) {
        pending.put(verification.key, verification);
        flush.request();
        unsent.computeIfAbsent(verification.first.writer, writer -> new ArrayList<>(1))
                .add(verification);
    }

    private void sendVerification(TransactionalWriter writer, List<PendingVerification> waiting) {
        Topic topic = shard.image().topic(InternalTopic.TRANSACTIONS);
        int coordinatorId = topic == null
                ? Partition.NO_LEADER
                : topic.partitions()
                        .get(InternalTopic.partitionFor(writer.transactionalId(), topic))
                        .leader();
        var enlist = Enlist.newBuilder()
                .setTransactionalId(writer.transactionalId())
                .setProducer(writer.producer().toProto())
                .setVerifyOnly(!writer.addsPartitions())
                .addAllPartitions(ProtoValues.byTopic(waiting.stream()
                        .map(verification -> verification.key.partition)
                        .toList()));
        transactionRpcs.call(
                shard,
                coordinatorId,
                PeerCall.newBuilder().setEnlist(enlist),
                outcome -> waiting.forEach(verification -> release(verification, outcome)));
    }

    private void release(PendingVerification verification, Outcome<CoordinatorSequence> response) {
        pending.remove(verification.key);
        LeaderHandle handle = verification.first.handle;
        // A marker that overtook the response has ended the transaction that was verified.
        boolean isStillValid =
                handle.isCurrent() && !(response.isOk() && verification.latestMarker.isAfter(response.value()));
        Outcome<Done> result = isStillValid ? resultOf(verification, response) : null;
        for (UnverifiedWrite write : verification.writes) {
            if (result != null && write.handle.equals(handle) && write.writer.equals(verification.first.writer)) {
                write.callback.accept(result);
            } else {
                verify(write);
            }
        }
    }

    private static Outcome<Done> resultOf(PendingVerification verification, Outcome<CoordinatorSequence> response) {
        return switch (response.error()) {
            case NONE -> {
                ActiveProducer known =
                        verification.first.handle.leader().log().activeProducer(verification.key.producerId);
                yield known != null
                                && known.coordinatorEpoch() > response.value().coordinatorEpoch()
                        ? unverified("The coordinator that responded has been replaced.")
                        : Done.OK;
            }
            case PRODUCER_FENCED -> Outcome.refused(ErrorCode.INVALID_PRODUCER_EPOCH, response.message());
            case INVALID_PRODUCER_ID_MAPPING, TRANSACTION_ABORTABLE -> response.refusal();
            default -> unverified(response.message());
        };
    }

    /** After NOT_ENOUGH_REPLICAS, every producer sends its batch again, and to the same leader. */
    private static Outcome<Done> unverified(String reason) {
        return Outcome.refused(
                ErrorCode.NOT_ENOUGH_REPLICAS, "The transaction's coordinator has not confirmed the write. " + reason);
    }
}
