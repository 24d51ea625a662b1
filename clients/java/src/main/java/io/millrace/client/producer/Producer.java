package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.serialization.Serializer;
import io.millrace.records.KeyPartitioner;
import io.millrace.v1.TopicLeaders;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Writes records. Thread-safe; share one.
 *
 * <pre>{@code
 * try (var producer = Producer.builder(Serde.strings(), Serde.strings()).bootstrapServers("localhost:9092").build()) {
 *     producer.send(ProducerRecord.of("orders", "alice", "two apples"));
 * }
 * }</pre>
 *
 * By default each record is written once, to every in-sync replica, and a partition's records keep the order in which
 * they were sent, through any retries.
 */
public final class Producer<K, V> implements AutoCloseable {
    private static final int MAX_ABORT_AT_CLOSE_MS = 5_000;

    private final ProducerSettings settings;
    private final Serializer<K> keySerializer;
    private final Serializer<V> valueSerializer;
    private final @Nullable Partitioner<K, V> partitioner;
    private final List<ProducerInterceptor<K, V>> interceptors;
    private final ProducerPipeline pipeline;
    private final @Nullable TransactionManager transactions;

    Producer(
            CommonClientSettings link,
            ProducerSettings settings,
            Serializer<K> keySerializer,
            Serializer<V> valueSerializer,
            @Nullable Partitioner<K, V> partitioner,
            List<ProducerInterceptor<K, V>> interceptors) {
        this.settings = settings;
        this.keySerializer = keySerializer;
        this.valueSerializer = valueSerializer;
        this.partitioner = partitioner;
        this.interceptors = interceptors;
        this.pipeline = new ProducerPipeline(link, settings, this::observe);
        this.transactions = settings.isTransactional() ? new TransactionManager(settings, pipeline) : null;
    }

    public static <K, V> ProducerBuilder<K, V> builder(Serializer<K> keySerializer, Serializer<V> valueSerializer) {
        return new ProducerBuilder<>(keySerializer, valueSerializer);
    }

    /** From properties alone, which name the {@code key.serializer} and {@code value.serializer}. */
    public static <K, V> Producer<K, V> fromProperties(Map<?, ?> properties) {
        return new ProducerBuilder<K, V>(null, null).properties(properties).build();
    }

    /**
     * Queues the record. Blocks, for at most {@code max.block.ms}, only to learn of a new topic or while {@code
     * buffer.memory} is full. The future ends within {@code delivery.timeout.ms}, and fails with a {@link
     * MillraceException}. What depends on it runs on the producer's one callback thread.
     *
     * @throws IllegalStateException if the producer is closed, or is transactional and has no transaction open
     */
    public CompletableFuture<RecordMetadata> send(ProducerRecord<K, V> record) {
        return enqueue(record, null);
    }

    /** The same, and calls the callback before the future completes. */
    public CompletableFuture<RecordMetadata> send(ProducerRecord<K, V> record, Callback callback) {
        return enqueue(record, callback);
    }

    /** Sends without lingering, and waits for the acknowledgement. */
    public RecordMetadata sendAndWait(ProducerRecord<K, V> record) {
        pipeline.requireMayWait();
        CompletableFuture<RecordMetadata> result = send(record);
        pipeline.skipLinger();
        return ClientFutures.await(result);
    }

    /** Waits until every record sent so far has been acknowledged or has failed, and its callback has run. */
    public void flush() {
        pipeline.flush();
    }

    /** Creates the topic if it is missing and the cluster allows, as a send would. */
    public int partitionCount(String topic) {
        return pipeline.topics.find(topic, 0, settings.maxBlockMs()).getLeaderIdsCount();
    }

    /** How much of {@code buffer.memory} is in use. */
    public long bufferedBytes() {
        return pipeline.accumulator.bufferedBytes();
    }

    /** Fences any earlier producer with the transactional id, and aborts its open transaction. Call it once, first. */
    public void initTransactions() {
        transactions().init();
    }

    public void beginTransaction() {
        transactions().begin();
    }

    /** Commits these offsets for the consumer's group if, and only if, the transaction commits. */
    public void sendOffsetsToTransaction(Map<TopicPartition, OffsetAndMetadata> offsets, GroupMembership consumer) {
        transactions().sendOffsets(offsets, consumer);
    }

    /**
     * Flushes, and commits if every record was written. After a failure whose {@link
     * MillraceException#mayHaveTakenEffect} is true, call this again; after any other, abort.
     *
     * @throws ProducerFencedException if another producer has the transactional id
     */
    public void commitTransaction() {
        transactions().commit();
    }

    /** Fails the unacknowledged records, and hides the transaction's records from {@code read_committed} consumers. */
    public void abortTransaction() {
        transactions().abort();
    }

    /** Waits until every record has been acknowledged or has failed. An open transaction is aborted. */
    @Override
    public void close() {
        close(Duration.ofMillis(Long.MAX_VALUE));
    }

    /** Records that are not acknowledged within this time fail. From a callback, it does not wait. */
    public void close(Duration timeout) {
        pipeline.accumulator.close();
        boolean mayWait = !pipeline.callbacks.isCurrentThread();
        Deadline deadline = Deadline.after(mayWait ? MILLISECONDS.convert(timeout) : 0, MILLISECONDS);
        ClientFutures.awaitEnd(pipeline.accumulator.flush(), deadline);
        if (transactions != null && !pipeline.link.isClosed()) {
            ClientFutures.awaitEnd(
                    transactions.abortIfOpen(), deadline.minimum(Deadline.after(MAX_ABORT_AT_CLOSE_MS, MILLISECONDS)));
        }
        pipeline.close();
        if (mayWait) {
            ClientFutures.awaitEnd(
                    pipeline.accumulator.flush(), Deadline.after(settings.deliveryTimeoutMs(), MILLISECONDS));
        }
    }

    private CompletableFuture<RecordMetadata> enqueue(ProducerRecord<K, V> given, @Nullable Callback callback) {
        if (transactions != null) {
            transactions.requireUnfailed();
        }
        ProducerRecord<K, V> record = intercept(given);
        String topicName = record.topic();
        byte[] key = record.key() == null ? null : keySerializer.serialize(topicName, record.key());
        byte[] value = record.value() == null ? null : valueSerializer.serialize(topicName, record.value());
        long nowMs = System.currentTimeMillis();
        var completion = new RecordCompletion(
                record.timestamp() == null ? nowMs : record.timestamp(), callback, new CompletableFuture<>());
        try {
            TopicLeaders topic =
                    pipeline.topics.find(topicName, requireNonNullElse(record.partition(), 0), settings.maxBlockMs());
            var serialized = new SerializedRecord(
                    topic,
                    partitionOf(record, key, topic.getLeaderIdsCount()),
                    key,
                    value,
                    record.headers(),
                    completion);
            // Only the callback thread frees memory, so that thread must not wait for any.
            pipeline.accumulator.append(
                    serialized, pipeline.callbacks.isCurrentThread() ? 0 : MILLISECONDS.toNanos(settings.maxBlockMs()));
        } catch (MillraceException e) {
            refuse(completion, e);
        } catch (InterruptedException e) {
            refuse(completion, ClientFutures.interrupted(e));
        }
        return completion.result();
    }

    private void refuse(RecordCompletion completion, MillraceException reason) {
        pipeline.accumulator.requireAcceptingAppends();
        pipeline.callbacks.complete(
                completion,
                null,
                new MillraceException(reason.errorName(), reason.getMessage(), false, reason.getCause()));
    }

    private int partitionOf(ProducerRecord<K, V> record, byte @Nullable [] key, int partitionCount) {
        if (record.partition() != null) {
            return record.partition();
        }
        if (partitioner == null) {
            return key == null || settings.ignoresKeys()
                    ? SerializedRecord.ANY_PARTITION
                    : KeyPartitioner.partitionFor(key, partitionCount);
        }
        int chosen = partitioner.partition(record, key, partitionCount);
        if (chosen < 0 || chosen >= partitionCount) {
            throw new IllegalArgumentException("The partitioner chose " + chosen + ", and '" + record.topic()
                    + "' has partitions 0 to " + (partitionCount - 1));
        }
        return chosen;
    }

    private ProducerRecord<K, V> intercept(ProducerRecord<K, V> given) {
        ProducerRecord<K, V> record = given;
        for (ProducerInterceptor<K, V> interceptor : interceptors) {
            try {
                record = requireNonNull(interceptor.onSend(record));
            } catch (RuntimeException e) {
                ClientLog.warn("An interceptor's onSend failed", e);
            }
        }
        return record;
    }

    private void observe(@Nullable RecordMetadata written, @Nullable MillraceException failure) {
        if (failure != null && transactions != null) {
            transactions.onFailure(failure);
        }
        for (ProducerInterceptor<K, V> interceptor : interceptors) {
            try {
                interceptor.onAcknowledgement(written, failure);
            } catch (Throwable e) {
                ClientLog.warn("An interceptor's onAcknowledgement failed", e);
            }
        }
    }

    private TransactionManager transactions() {
        pipeline.requireMayWait();
        if (transactions == null || pipeline.link.isClosed()) {
            throw new IllegalStateException(
                    transactions == null ? "Transactions need a transactional.id" : "The producer is closed");
        }
        return transactions;
    }
}
