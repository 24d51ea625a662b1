package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.records.BatchBuilder;
import io.millrace.records.RecordBatch;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Gathers records into batches, within {@code buffer.memory}. Thread-safe. */
final class RecordAccumulator {
    /** What a record's future and bookkeeping take, which for small records is most of their cost. */
    private static final int RECORD_OVERHEAD_BYTES = 64;

    private static final int MIN_CAPACITY = 512;

    /**
     * {@code onOpened} and {@code onFull} are called under the lock, so that they come in order. No method may block.
     */
    interface Listener {
        void onOpened(ProducerBatch batch);

        void onFull(ProducerBatch batch);

        /** A caller is waiting, so no batch should wait for {@code linger.ms}. */
        void skipLinger();
    }

    private final ProducerSettings settings;
    private final Listener listener;
    private final Semaphore memory;
    private final Map<String, TopicBatches> topics = new HashMap<>();
    private final Set<ProducerBatch> unreported = new HashSet<>();
    private @Nullable String rejectionReason;
    private boolean isClosed;
    private long batchesOpened;

    RecordAccumulator(ProducerSettings settings, Listener listener) {
        this.settings = settings;
        this.listener = listener;
        this.memory = new Semaphore(settings.bufferBytes(), true);
    }

    /** Blocks, in first-come order, while {@code buffer.memory} is full. */
    void append(SerializedRecord record, long maxBlockNs) throws InterruptedException {
        checkSize(record);
        int needed = tryAppend(record, 0);
        long startNs = needed == 0 ? 0 : System.nanoTime();
        while (needed > 0) {
            listener.skipLinger();
            if (!memory.tryAcquire(needed, maxBlockNs - (System.nanoTime() - startNs), NANOSECONDS)) {
                throw new MillraceException(
                        MillraceException.TIMED_OUT,
                        "All of buffer.memory (" + settings.bufferBytes()
                                + " bytes) is taken by records that await their acknowledgement, and none came free in time");
            }
            needed = tryAppend(record, needed);
        }
    }

    /** From here on the batch gets no more records, and belongs to the caller. */
    synchronized BatchBuilder take(ProducerBatch batch) {
        TopicBatches topic = topics.get(batch.partition.topic());
        if (topic != null) {
            topic.close(batch);
        }
        return batch.takeBuilder();
    }

    void release(ProducerBatch batch) {
        memory.release(batch.reservedBytes);
    }

    void onReported(ProducerBatch batch) {
        synchronized (this) {
            unreported.remove(batch);
            requireNonNull(topics.get(batch.partition.topic())).onFinished(batch);
        }
        batch.reported.complete(null);
    }

    /** Completes when every record appended so far has been reported. */
    synchronized CompletableFuture<Void> flush() {
        listener.skipLinger();
        return CompletableFuture.allOf(
                unreported.stream().map(batch -> batch.reported).toArray(CompletableFuture<?>[]::new));
    }

    synchronized long batchesOpened() {
        return batchesOpened;
    }

    int bufferedBytes() {
        return settings.bufferBytes() - memory.availablePermits();
    }

    /** Makes appends throw {@link IllegalStateException} with this reason; null accepts appends again. */
    synchronized void rejectAppends(@Nullable String reason) {
        if (!isClosed) {
            rejectionReason = reason;
        }
    }

    synchronized void close() {
        rejectAppends("The producer is closed");
        isClosed = true;
    }

    synchronized void requireAcceptingAppends() {
        if (rejectionReason != null) {
            throw new IllegalStateException(rejectionReason);
        }
    }

    synchronized void forget(Collection<String> idleTopics) {
        idleTopics.forEach(name -> topics.computeIfPresent(name, (key, topic) -> topic.isEmpty() ? null : topic));
    }

    private void checkSize(SerializedRecord record) {
        long bytes = RecordBatch.HEADER_BYTES + record.bytes;
        if (bytes > settings.maxRequestBytes()) {
            throw tooLarge(bytes, "max.request.size", settings.maxRequestBytes());
        }
        if (bytes + RECORD_OVERHEAD_BYTES > settings.bufferBytes()) {
            throw tooLarge(bytes + RECORD_OVERHEAD_BYTES, "buffer.memory", settings.bufferBytes());
        }
    }

    private static MillraceException tooLarge(long bytes, String property, int limit) {
        return new MillraceException(
                "MESSAGE_TOO_LARGE", "The record takes " + bytes + " bytes, and " + property + " is " + limit);
    }

    /**
     * Returns 0 on success, or else the bytes to acquire first. Either way, {@code acquiredBytes} are used or released.
     */
    private synchronized int tryAppend(SerializedRecord record, int acquiredBytes) {
        int spare = acquiredBytes;
        try {
            requireAcceptingAppends();
            TopicBatches topic = topics.computeIfAbsent(
                    record.topic.getName(), name -> new TopicBatches(settings.isAdaptivePartitioning()));
            int limit = settings.batchLimit(record.topic);
            int partition = makeRoom(topic, record, limit);
            ProducerBatch batch = topic.batchOf(partition);
            int capacity = capacityFor(topic, batch, record, limit);
            int needed = capacity - (batch == null ? 0 : batch.builder().capacity()) + RECORD_OVERHEAD_BYTES;
            if (needed > spare && !takeFreeMemory(needed - spare, acquiredBytes > 0)) {
                return needed;
            }
            spare = Math.max(0, spare - needed);
            add(
                    topic,
                    batch == null
                            ? open(topic, new TopicPartition(record.topic.getName(), partition), capacity)
                            : batch,
                    record,
                    capacity,
                    needed);
            return 0;
        } finally {
            if (spare > 0) {
                memory.release(spare);
            }
        }
    }

    private boolean takeFreeMemory(int bytes, boolean hasWaited) {
        return (hasWaited || !memory.hasQueuedThreads()) && memory.tryAcquire(bytes);
    }

    /** Returns the record's partition, whose open batch, if it still has one, can take the record. */
    private int makeRoom(TopicBatches topic, SerializedRecord record, int limit) {
        while (true) {
            int partition = record.partition == SerializedRecord.ANY_PARTITION
                    ? topic.stickyPartition(record.topic, limit)
                    : record.partition;
            ProducerBatch batch = topic.batchOf(partition);
            if (batch == null || batch.builder().sizeInBytes() + record.bytes <= limit) {
                return partition;
            }
            closeAsFull(topic, batch);
        }
    }

    private static int capacityFor(
            TopicBatches topic, @Nullable ProducerBatch batch, SerializedRecord record, int limit) {
        if (batch == null) {
            int likely = Math.min(limit, Math.max(MIN_CAPACITY, topic.likelyBatchBytes()));
            return Math.max(likely, RecordBatch.HEADER_BYTES + (int) record.bytes);
        }
        int capacity = batch.builder().capacity();
        int wanted = batch.builder().sizeInBytes() + (int) record.bytes;
        return wanted <= capacity ? capacity : Math.max(wanted, Math.min(limit, 2 * capacity));
    }

    private ProducerBatch open(TopicBatches topic, TopicPartition partition, int capacity) {
        var batch = new ProducerBatch(partition, new BatchBuilder(settings.compression(), capacity));
        topic.add(batch);
        unreported.add(batch);
        batchesOpened++;
        listener.onOpened(batch);
        return batch;
    }

    private void add(
            TopicBatches topic, ProducerBatch batch, SerializedRecord record, int capacity, int reservedBytes) {
        BatchBuilder builder = batch.builder();
        if (capacity > builder.capacity()) {
            builder.growTo(capacity);
        }
        builder.add(record.completion.timestampMs(), record.key, record.value, record.headers);
        batch.completions.add(record.completion);
        batch.reservedBytes += reservedBytes;
        if (record.partition == SerializedRecord.ANY_PARTITION) {
            topic.onStickyAppend(record.bytes);
        }
        if (builder.sizeInBytes() >= settings.batchLimit(record.topic)) {
            closeAsFull(topic, batch);
        }
    }

    private void closeAsFull(TopicBatches topic, ProducerBatch batch) {
        topic.close(batch);
        listener.onFull(batch);
    }
}
