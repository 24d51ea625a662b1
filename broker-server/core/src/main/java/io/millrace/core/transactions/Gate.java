package io.millrace.core.transactions;

import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.coordinator.Seat;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.Enlist;
import io.millrace.core.proto.PeerCall;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Shard;
import io.millrace.storage.ActiveProducer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Guards one shard's partitions. A transaction's first write waits until its coordinator has confirmed that a marker
 * will follow, and a marker is refused if it could end a later transaction than its own.
 */
final class Gate {
    private record Key(PartitionId partition, long producerId) {}

    private record Write(Seat seat, Writer writer, Consumer<Outcome<Done>> verdict) {}

    /** One producer's writes to one partition, behind the first, which is being confirmed. */
    private static final class Line {
        final Key key;
        final Write first;

        /** Their connections bound how many there are. */
        final List<Write> writes = new ArrayList<>(1);

        Stamp latestMarker = Stamp.EARLIEST;

        Line(Key key, Write first) {
            this.key = key;
            this.first = first;
            writes.add(first);
        }
    }

    private final Shard shard;
    private final Peers peers;
    private final Map<Key, Line> lines = new HashMap<>();
    private final Map<Writer, List<Line>> unsent = new LinkedHashMap<>();

    /** By partition of the coordinators' topic. */
    private final Map<Integer, Stamp> latestStamps = new HashMap<>();

    Gate(Shard shard, Peers peers) {
        this.shard = shard;
        this.peers = peers;
    }

    /** A verdict in favour holds only until it returns. One producer's verdicts come in the order of its writes. */
    void admit(Seat seat, Writer writer, Consumer<Outcome<Done>> verdict) {
        admit(new Write(seat, writer, verdict));
    }

    /**
     * A marker that was sent again may arrive after its second copy, and by then the producer may be in its next
     * transaction under the same epoch. Its sender tries again if it is still wanted.
     */
    boolean admitMarker(Seat seat, long producerId, int coordinatorPartition, Stamp stamp) {
        if (latestStamps.getOrDefault(coordinatorPartition, Stamp.EARLIEST).isAfter(stamp)) {
            return false;
        }
        latestStamps.put(coordinatorPartition, stamp);
        Line line = lines.get(new Key(seat.id(), producerId));
        if (line != null) {
            line.latestMarker = stamp;
        }
        return true;
    }

    private void admit(Write write) {
        Producer producer = write.writer.producer();
        var key = new Key(write.seat.id(), producer.id());
        Line line = lines.get(key);
        if (line != null) {
            line.writes.add(write);
        } else if (!write.seat.isHeld()) {
            write.verdict.accept(Outcome.refused(
                    ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker no longer leads " + write.seat.name() + "."));
        } else if (write.seat.leader().log().hasOpenTransaction(producer.id(), producer.epoch())) {
            write.verdict.accept(Done.OK);
        } else {
            open(new Line(key, write));
        }
    }

    /** The partitions of one request share a call, and so one write of the coordinator. */
    private void open(Line line) {
        lines.put(line.key, line);
        if (unsent.isEmpty()) {
            shard.loop().execute(() -> {
                unsent.forEach(this::confirm);
                unsent.clear();
            });
        }
        unsent.computeIfAbsent(line.first.writer, writer -> new ArrayList<>(1)).add(line);
    }

    private void confirm(Writer writer, List<Line> waiting) {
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
                .addAllPartitions(Stored.byTopic(
                        waiting.stream().map(line -> line.key.partition).toList()));
        peers.call(
                shard,
                coordinatorId,
                PeerCall.newBuilder().setEnlist(enlist),
                outcome -> waiting.forEach(line -> release(line, outcome)));
    }

    private void release(Line line, Outcome<Stamp> confirmation) {
        lines.remove(line.key);
        Seat seat = line.first.seat;
        // A marker that overtook the confirmation has ended the transaction that was confirmed.
        boolean stands = seat.isHeld() && !(confirmation.isOk() && line.latestMarker.isAfter(confirmation.value()));
        Outcome<Done> verdict = stands ? verdictOn(line, confirmation) : null;
        for (Write write : line.writes) {
            if (verdict != null && write.seat.equals(seat) && write.writer.equals(line.first.writer)) {
                write.verdict.accept(verdict);
            } else {
                admit(write);
            }
        }
    }

    private static Outcome<Done> verdictOn(Line line, Outcome<Stamp> confirmation) {
        return switch (confirmation.error()) {
            case NONE -> {
                ActiveProducer known = line.first.seat.leader().log().activeProducer(line.key.producerId);
                yield known != null
                                && known.coordinatorEpoch()
                                        > confirmation.value().coordinatorEpoch()
                        ? unconfirmed("The one that answered has been replaced.")
                        : Done.OK;
            }
            case PRODUCER_FENCED -> Outcome.refused(ErrorCode.INVALID_PRODUCER_EPOCH, confirmation.message());
            case INVALID_PRODUCER_ID_MAPPING, TRANSACTION_ABORTABLE -> confirmation.refusal();
            default -> unconfirmed(confirmation.message());
        };
    }

    /** Every producer sends its batch again after this error, and to the same leader. */
    private static Outcome<Done> unconfirmed(String reason) {
        return Outcome.refused(
                ErrorCode.NOT_ENOUGH_REPLICAS, "The transaction's coordinator has not confirmed the write. " + reason);
    }
}
