package io.millrace.core.transactions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.coordinator.Action;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Seat;
import io.millrace.core.proto.WriteMarker;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.replication.Appended;
import io.millrace.replication.Shard;
import io.millrace.storage.ActiveProducer;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** The side of transactions that falls to the partitions that this broker leads. */
public final class Participants {
    private final CoordinatorContext context;
    private final Peers peers;
    private final BiConsumer<TopicPartition, Marker> onMarker;
    private final Map<Shard, Gate> gates = new ConcurrentHashMap<>();

    Participants(CoordinatorContext context, Peers peers, BiConsumer<TopicPartition, Marker> onMarker) {
        this.context = context;
        this.peers = peers;
        this.onMarker = onMarker;
    }

    /** Call it on the shard before each write. If the verdict is in favour, the write must be made there and then. */
    public void admit(Seat seat, Writer writer, Consumer<Outcome<Done>> verdict) {
        gateOf(seat).admit(seat, writer, verdict);
    }

    /** As this broker's replica has them, whether it leads or follows. */
    public CompletableFuture<Outcome<List<ActiveProducer>>> producers(PartitionId partition) {
        return withTopic(partition, topic -> {
            var answer = new CompletableFuture<Outcome<List<ActiveProducer>>>();
            var name = new TopicPartition(topic.name(), partition.index());
            Shard shard = context.replicas().shardOf(name);
            shard.loop().execute(() -> shard.withProducers(name, topic.id(), answer::complete));
            return answer;
        });
    }

    /** An operator's last resort: aborts a transaction in one partition, without its coordinator. */
    public CompletableFuture<Outcome<Done>> abort(PartitionId partition, Producer producer, int coordinatorEpoch) {
        return withSeat(partition, -1, (seat, answer) -> {
            ActiveProducer known = seat.leader().log().activeProducer(producer.id());
            if (known == null || known.epoch() != producer.epoch()) {
                answer.accept(Outcome.refused(
                        ErrorCode.INVALID_PRODUCER_EPOCH, seat.name() + " knows no producer in that epoch."));
                return;
            }
            // A higher epoch than the log's would fence the true coordinator.
            appendAbort(seat, known, Math.min(coordinatorEpoch, known.coordinatorEpoch()), answer);
        });
    }

    /** The same for the transaction that is open from this offset, which is never a later one of its producer. */
    public CompletableFuture<Outcome<Done>> abortFrom(PartitionId partition, long startOffset) {
        return withSeat(
                partition,
                -1,
                (seat, answer) -> seat.leader().log().activeProducers().stream()
                        .filter(producer -> startOffset >= 0 && producer.transactionStartOffset() == startOffset)
                        .findAny()
                        .ifPresentOrElse(
                                producer -> appendAbort(seat, producer, producer.coordinatorEpoch(), answer),
                                () -> answer.accept(Outcome.refused(
                                        ErrorCode.INVALID_TXN_STATE,
                                        "No open transaction starts at offset " + startOffset + " of " + seat.name()
                                                + "."))));
    }

    CompletableFuture<Outcome<Stamp>> write(WriteMarker call) {
        var partition = new PartitionId(Protos.uuid(call.getTopicId()), call.getPartition());
        Producer producer = Producer.of(call.getProducer());
        Stamp stamp = Stamp.of(call.getStamp());
        var marker = new Marker(producer.id(), producer.epoch(), call.getCommit(), stamp.coordinatorEpoch());
        return withSeat(partition, call.getLeaderEpoch(), (seat, answer) -> {
            if (gateOf(seat).admitMarker(seat, producer.id(), call.getCoordinatorPartition(), stamp)) {
                append(seat, marker, outcome -> answer.accept(outcome.map(appended -> stamp)));
            } else {
                answer.accept(Outcome.refused(ErrorCode.TRANSACTION_COORDINATOR_FENCED, "The marker was overtaken."));
            }
        });
    }

    private void appendAbort(Seat seat, ActiveProducer producer, int coordinatorEpoch, Consumer<Outcome<Done>> answer) {
        var marker = new Marker(producer.id(), producer.epoch(), false, coordinatorEpoch);
        append(seat, marker, outcome -> answer.accept(outcome.map(appended -> Done.DONE)));
    }

    private void append(Seat seat, Marker marker, Consumer<Outcome<Appended>> answer) {
        long endOffset = seat.leader().log().endOffset();
        seat.leader().appendMarker(marker, context.timeoutMs(), answer);
        if (seat.leader().log().endOffset() > endOffset) {
            onMarker.accept(seat.name(), marker);
        }
    }

    private <T> CompletableFuture<Outcome<T>> withSeat(PartitionId partition, int leaderEpoch, Action<Seat, T> action) {
        return withTopic(
                partition, topic -> Seat.call(context.replicas(), topic, partition.index(), leaderEpoch, action));
    }

    private <T> CompletableFuture<Outcome<T>> withTopic(
            PartitionId partition, Function<Topic, CompletableFuture<Outcome<T>>> work) {
        Topic topic = context.image().get().topic(partition.topicId());
        if (topic == null || topic.partition(partition.index()) == null) {
            return completedFuture(
                    Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no such partition."));
        }
        return work.apply(topic);
    }

    private Gate gateOf(Seat seat) {
        return gates.computeIfAbsent(seat.shard(), shard -> new Gate(shard, peers));
    }
}
