package io.millrace.core.transactions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ConcurrentMaps;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.coordinator.ShardOperation;
import io.millrace.core.proto.WriteMarker;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.replication.Appended;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.producer.ActiveProducer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** The partition leaders' side of transactions: verifying writes, appending markers, and aborts by operators. */
public final class TransactionParticipant {
    private final CoordinatorContext context;
    private final TransactionRpcs transactionRpcs;
    private final BiConsumer<TopicPartition, Marker> onMarker;
    private final Map<Shard, TransactionVerifier> verifiers = new ConcurrentHashMap<>();

    TransactionParticipant(
            CoordinatorContext context, TransactionRpcs transactionRpcs, BiConsumer<TopicPartition, Marker> onMarker) {
        this.context = context;
        this.transactionRpcs = transactionRpcs;
        this.onMarker = onMarker;
    }

    /**
     * Call it on the shard before each transactional write. On success, the callback must make the write before it
     * returns.
     */
    public void verify(LeaderHandle handle, TransactionalWriter writer, Consumer<Outcome<Done>> callback) {
        verifierOf(handle).verify(handle, writer, callback);
    }

    /** DescribeProducers, from this broker's replica, whether it leads or follows. */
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
    public CompletableFuture<Outcome<Done>> abort(
            PartitionId partition, ProducerIdentity producer, int coordinatorEpoch) {
        return withLeader(partition, -1, (handle, answer) -> {
            ActiveProducer known = handle.leader().log().activeProducer(producer.id());
            if (known == null || known.epoch() != producer.epoch()) {
                answer.accept(Outcome.refused(
                        ErrorCode.INVALID_PRODUCER_EPOCH, handle.name() + " knows no producer in that epoch."));
                return;
            }
            // A higher coordinator epoch than the log's would fence the real coordinator.
            appendAbort(handle, known, Math.min(coordinatorEpoch, known.coordinatorEpoch()), answer);
        });
    }

    /**
     * Like {@link #abort}, for the open transaction that starts at this offset. It can never hit a later transaction.
     */
    public CompletableFuture<Outcome<Done>> abortFrom(PartitionId partition, long startOffset) {
        return withLeader(
                partition,
                -1,
                (handle, answer) -> handle.leader().log().activeProducers().stream()
                        .filter(producer -> startOffset >= 0 && producer.transactionStartOffset() == startOffset)
                        .findAny()
                        .ifPresentOrElse(
                                producer -> appendAbort(handle, producer, producer.coordinatorEpoch(), answer),
                                () -> answer.accept(Outcome.refused(
                                        ErrorCode.INVALID_TXN_STATE,
                                        "No open transaction starts at offset " + startOffset + " of " + handle.name()
                                                + "."))));
    }

    CompletableFuture<Outcome<CoordinatorSequence>> writeMarker(WriteMarker call) {
        var partition = new PartitionId(MetadataProtos.uuid(call.getTopicId()), call.getPartition());
        ProducerIdentity producer = ProducerIdentity.of(call.getProducer());
        CoordinatorSequence sequence = CoordinatorSequence.of(call.getStamp());
        var marker = new Marker(producer.id(), producer.epoch(), call.getCommit(), sequence.coordinatorEpoch());
        return withLeader(partition, call.getLeaderEpoch(), (handle, answer) -> {
            if (isCopy(handle)) {
                // The copy gets its markers from the link's source, and no transaction of this cluster can write to it.
                answer.accept(Outcome.ok(sequence));
            } else if (verifierOf(handle)
                    .acceptMarker(handle, producer.id(), call.getCoordinatorPartition(), sequence)) {
                append(handle, marker, outcome -> answer.accept(outcome.map(appended -> sequence)));
            } else {
                answer.accept(
                        Outcome.refused(ErrorCode.TRANSACTION_COORDINATOR_FENCED, "A later marker has arrived first."));
            }
        });
    }

    private void appendAbort(
            LeaderHandle handle, ActiveProducer producer, int coordinatorEpoch, Consumer<Outcome<Done>> answer) {
        if (isCopy(handle)) {
            answer.accept(LinkedTopic.refusal(handle.name().topic(), "Abort the transaction"));
            return;
        }
        var marker = new Marker(producer.id(), producer.epoch(), false, coordinatorEpoch);
        append(handle, marker, outcome -> answer.accept(outcome.map(appended -> Done.DONE)));
    }

    private void append(LeaderHandle handle, Marker marker, Consumer<Outcome<Appended>> answer) {
        long endOffset = handle.leader().log().endOffset();
        handle.leader().appendMarker(marker, context.timeoutMs(), answer);
        if (handle.leader().log().endOffset() > endOffset) {
            onMarker.accept(handle.name(), marker);
        }
    }

    private <T> CompletableFuture<Outcome<T>> withLeader(
            PartitionId partition, int leaderEpoch, ShardOperation<LeaderHandle, T> operation) {
        return withTopic(
                partition,
                topic -> LeaderHandle.call(context.replicas(), topic, partition.index(), leaderEpoch, operation));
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

    private static boolean isCopy(LeaderHandle handle) {
        return handle.shard().image().links().isCopy(handle.id().topicId());
    }

    private TransactionVerifier verifierOf(LeaderHandle handle) {
        return ConcurrentMaps.getOrCompute(
                verifiers, handle.shard(), shard -> new TransactionVerifier(shard, transactionRpcs));
    }
}
