package io.millrace.core.produce;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.RecordErrors;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.metadata.DynamicConfig;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.transactions.TransactionParticipant;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchFault;
import io.millrace.records.BatchValidator;
import io.millrace.records.Compression;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Appends batches to the partitions that this broker leads. It checks no permission. */
public final class ProduceService {
    /** Refusals after which a client sends the same batch again. */
    private static final Set<ErrorCode> RETRIABLE = Set.of(
            ErrorCode.NOT_LEADER_OR_FOLLOWER,
            ErrorCode.LEADERSHIP_LOST,
            ErrorCode.NOT_ENOUGH_REPLICAS,
            ErrorCode.KAFKA_STORAGE_ERROR);

    /**
     * The transaction that a request's transactional batches belong to.
     *
     * @param addsPartitions see {@link TransactionalWriter}
     */
    public record InTransaction(String transactionalId, boolean addsPartitions) {}

    private final ReplicaManager replicas;
    private final DynamicConfig configs;

    private final InstantSource clock;
    private final RequestScheduler scheduler;
    private final BrokerStats stats;
    private final RejectedSequences rejectedSequences;
    private final Map<Shard, WriteInbox> inboxes = new HashMap<>();

    public ProduceService(
            ReplicaManager replicas,
            DynamicConfig configs,
            TransactionParticipant participant,
            WriteForwarder forwarder,
            RejectedSequences rejectedSequences,
            InstantSource clock,
            RequestScheduler scheduler,
            BrokerStats stats) {
        this.scheduler = scheduler;
        this.rejectedSequences = rejectedSequences;
        replicas.shards().forEach(shard -> inboxes.put(shard, new WriteInbox(shard, participant, forwarder)));
        this.replicas = replicas;
        this.configs = configs;
        this.clock = clock;
        this.stats = stats;
    }

    /** Appends outside any transaction. */
    public CompletableFuture<Outcome<Appended>> append(
            Topic topic, int partition, ByteBuffer bytes, Acks acks, int timeoutMs) {
        return append(topic, partition, bytes, acks, timeoutMs, null);
    }

    /** Validates on the calling thread, however long that takes, so that thread must not serve clients. */
    public CompletableFuture<Outcome<Appended>> append(
            Topic topic,
            int partition,
            ByteBuffer bytes,
            Acks acks,
            int timeoutMs,
            @Nullable InTransaction transaction) {
        return appendNow(null, topic, partition, bytes, acks, timeoutMs, transaction, null, () -> {});
    }

    /**
     * Validates the batch, on the caller's thread unless that takes long, and appends it on its shard.
     *
     * @param sender stands for a connection or stream, whose batches keep their order
     * @param loop the one that the caller runs on
     * @param bytes exactly one batch; must stay valid and writable until the result is there
     */
    public CompletableFuture<Outcome<Appended>> append(
            Object sender,
            Loop loop,
            Topic topic,
            int partition,
            ByteBuffer bytes,
            Acks acks,
            int timeoutMs,
            @Nullable InTransaction transaction,
            @Nullable RequestTimer timer) {
        if (!scheduler.isBusyFor(sender) && !RecordBatch.isCompressed(bytes) && !compresses(topic)) {
            return appendNow(loop, topic, partition, bytes, acks, timeoutMs, transaction, timer, () -> {});
        }
        return scheduler
                .run(
                        sender,
                        checkpoint -> appendNow(
                                loop, topic, partition, bytes, acks, timeoutMs, transaction, timer, checkpoint))
                .thenCompose(appended -> appended);
    }

    private CompletableFuture<Outcome<Appended>> appendNow(
            @Nullable Loop loop,
            Topic topic,
            int partition,
            ByteBuffer bytes,
            Acks acks,
            int timeoutMs,
            @Nullable InTransaction transaction,
            @Nullable RequestTimer timer,
            Runnable checkpoint) {
        if (topic.partition(partition) == null) {
            noteUnroutable(topic.name(), partition, bytes);
            stats.onRefusedWrite();
            return CompletableFuture.completedFuture(Refusals.unknownPartition(topic, partition));
        }
        Outcome<RecordBatch> checked = validate(topic, bytes, checkpoint);
        if (checked.isOk() && checked.value().isTransactional() && transaction == null) {
            checked = Outcome.refused(
                    ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                    "A transactional batch must come with its transactional id.");
        }
        if (!checked.isOk()) {
            stats.onRefusedWrite();
            return CompletableFuture.completedFuture(checked.refusal());
        }
        RecordBatch batch = checked.value();
        var result = new CompletableFuture<Outcome<Appended>>();
        Consumer<Outcome<Appended>> reply =
                outcome -> result.complete(onAppendResult(topic, partition, batch, outcome));
        // KIP-890: with an epoch for each transaction, a producer's first batch in a partition has sequence 0.
        boolean startsAtZero = transaction != null && transaction.addsPartitions() && batch.isTransactional();
        var write = new Write(
                batch,
                acks,
                timeoutMs,
                () -> !startsAtZero && !rejectedSequences.wouldSkipRejected(topic, partition, batch),
                reply);
        var name = new TopicPartition(topic.name(), partition);
        requireNonNull(inboxes.get(replicas.shardOf(name)))
                .add(loop, name, topic.id(), write, batch.isTransactional() ? transaction : null, timer);
        return result;
    }

    /**
     * Call it for a batch whose topic is not in the image, since it may be in the next: see {@link RejectedSequences}.
     *
     * @param topic the topic's name, or its formatted id if the client gave only that
     */
    public void noteUnroutable(String topic, int partition, ByteBuffer bytes) {
        if (bytes.remaining() >= RecordBatch.HEADER_BYTES && topic.length() <= TopicNames.MAX_LENGTH) {
            rejectedSequences.note(topic, partition, RecordBatch.at(bytes, bytes.position()));
        }
    }

    /** Whether the topic's {@code compression.type} makes the broker recompress batches. */
    public boolean compresses(Topic topic) {
        Compression required = configs.of(topic).batchRules().requiredCompression();
        return required != null && required != Compression.NONE;
    }

    /** The validation of {@link #append}, for a caller that must check several batches before it writes any. */
    public Outcome<RecordBatch> validate(Topic topic, ByteBuffer bytes, Runnable checkpoint) {
        if (TopicNames.isInternal(topic.name())) {
            return Outcome.refused(
                    ErrorCode.INVALID_TOPIC_EXCEPTION, "Only the cluster itself writes to " + topic.name() + ".");
        }
        try {
            return Outcome.ok(
                    BatchValidator.validate(bytes, configs.of(topic).batchRules(), clock.millis(), checkpoint));
        } catch (InvalidBatchException e) {
            var invalid = new RecordErrors(e.invalidRecords());
            return Outcome.refused(
                    errorOf(e.fault()), invalid.isEmpty() ? e.getMessage() + "." : invalid.summary(), invalid);
        }
    }

    private Outcome<Appended> onAppendResult(Topic topic, int partition, RecordBatch batch, Outcome<Appended> outcome) {
        if (outcome.isOk()) {
            stats.topics().onProduced(topic.id(), batch.recordCount(), batch.sizeInBytes());
            return outcome;
        }
        stats.onRefusedWrite();
        boolean overtook = outcome.error() == ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER
                && rejectedSequences.followsRejected(topic.name(), topic.id(), partition, batch);
        if (overtook || RETRIABLE.contains(outcome.error())) {
            rejectedSequences.note(topic.name(), partition, batch);
        }
        return overtook
                ? Outcome.refused(
                        ErrorCode.NOT_LEADER_OR_FOLLOWER, "The batch before this one was refused; send both again.")
                : outcome;
    }

    private static ErrorCode errorOf(BatchFault fault) {
        return switch (fault) {
            case CORRUPT -> ErrorCode.CORRUPT_MESSAGE;
            case INVALID_RECORD -> ErrorCode.INVALID_RECORD;
            case TOO_LARGE -> ErrorCode.MESSAGE_TOO_LARGE;
            case INVALID_TIMESTAMP -> ErrorCode.INVALID_TIMESTAMP;
            case UNSUPPORTED_COMPRESSION -> ErrorCode.UNSUPPORTED_COMPRESSION_TYPE;
        };
    }
}
