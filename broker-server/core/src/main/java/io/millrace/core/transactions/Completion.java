package io.millrace.core.transactions;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.Seat;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.WriteMarker;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Protos;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Gets a decided transaction's marker into each of its partitions, however long that takes. */
final class Completion {
    private static final long FIRST_RETRY_MS = 10;
    private static final long MAX_RETRY_MS = 250;
    private static final long HOLD_MS = 2000;

    private record Held(Runnable call, Runnable refusal) {}

    private final Journal journal;
    private final Peers peers;
    private final Transaction transaction;
    private final Runnable onComplete;
    private final Alarm patience;
    private final List<Held> held = new ArrayList<>(1);
    private int unmarked;

    Completion(Journal journal, Peers peers, Transaction transaction, Runnable onComplete) {
        this.journal = journal;
        this.peers = peers;
        this.transaction = transaction;
        this.onComplete = onComplete;
        this.patience = journal.alarm(() -> release(Held::refusal));
    }

    void start() {
        unmarked = transaction.partitions().size() + 1;
        transaction.partitions().forEach(partition -> send(partition, FIRST_RETRY_MS));
        onMarked();
    }

    /** Runs the call when the markers are in, or the refusal if that takes too long. */
    void hold(Runnable call, Runnable refusal) {
        held.add(new Held(call, refusal));
        if (!patience.isSet()) {
            patience.set(HOLD_MS);
        }
    }

    private void send(PartitionId id, long retryMs) {
        Partition partition = journal.image().partition(id);
        if (partition == null) {
            onMarked(); // Its topic was deleted.
            return;
        }
        Seat seat = journal.seat();
        var marker = WriteMarker.newBuilder()
                .setTopicId(Protos.of(id.topicId()))
                .setPartition(id.index())
                .setLeaderEpoch(partition.leaderEpoch())
                .setProducer(transaction.marked().toProto())
                .setCommit(transaction.state().hasDecided(true))
                .setCoordinatorPartition(seat.name().partition())
                .setStamp(peers.nextStamp(seat).toProto());
        peers.call(seat.shard(), partition.leader(), PeerCall.newBuilder().setWriteMarker(marker), outcome -> {
            // A log that knows a later epoch of the producer holds no transaction of this one.
            if (outcome.isOk() || outcome.error() == ErrorCode.INVALID_PRODUCER_EPOCH) {
                journal.runIfOpen(this::onMarked);
            } else {
                journal.alarm(() -> send(id, Math.min(2 * retryMs, MAX_RETRY_MS)))
                        .set(retryMs);
            }
        });
    }

    private void onMarked() {
        if (--unmarked == 0) {
            patience.clear();
            onComplete.run();
            release(Held::call);
        }
    }

    private void release(Function<Held, Runnable> fate) {
        List<Held> released = List.copyOf(held);
        held.clear();
        released.forEach(each -> fate.apply(each).run());
    }
}
