package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.Header;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.serialization.Deserializer;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns completed fetches into the records of a poll, and advances the positions. Belongs to the polling thread. */
final class FetchCollector<K, V> {
    private final ConsumerSettings settings;
    private final Deserializer<K> keys;
    private final Deserializer<V> values;
    private final List<ConsumerInterceptor<K, V>> interceptors;

    FetchCollector(
            ConsumerSettings settings,
            Deserializer<K> keys,
            Deserializer<V> values,
            List<ConsumerInterceptor<K, V>> interceptors) {
        this.settings = settings;
        this.keys = keys;
        this.values = values;
        this.interceptors = interceptors;
    }

    /** No position has moved if the result has no next offsets. */
    ConsumerRecords<K, V> read(SubscriptionState assignment) {
        var result = new PollResult();
        var nextOffsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (AssignedPartition assigned = assignment.firstReadable();
                assigned != null && result.hasRoom();
                assigned = assignment.firstReadable()) {
            long before = assigned.offset;
            try {
                if (result.readToEnd(assigned, requireNonNull(assigned.completedFetch))) {
                    assignment.finishCompletedFetch(assigned);
                }
            } catch (UnreadableRecordException e) {
                assignment.rewind(assigned);
                assignment.fail(assigned, e);
            }
            if (assigned.offset > before) {
                nextOffsets.put(assigned.partition, assigned.position());
            }
        }
        return new ConsumerRecords<>(result.records, nextOffsets);
    }

    private ConsumerRecord<K, V> decode(TopicPartition partition, LogRecord record, RecordBatch batch) {
        byte[] key = record.key();
        byte[] value = record.value();
        String topic = partition.topic();
        try {
            return new ConsumerRecord<>(
                    topic,
                    partition.partition(),
                    record.offset(),
                    batch.leaderEpoch(),
                    record.timestamp(),
                    batch.timestampType() == io.millrace.records.TimestampType.CREATE_TIME
                            ? TimestampType.CREATE_TIME
                            : TimestampType.LOG_APPEND_TIME,
                    key == null ? null : keys.deserialize(topic, key),
                    value == null ? null : values.deserialize(topic, value),
                    record.headers().isEmpty()
                            ? List.of()
                            : record.headers().stream()
                                    .map(each -> new Header(each.key(), each.value()))
                                    .toList(),
                    key == null ? -1 : key.length,
                    value == null ? -1 : value.length);
        } catch (Throwable e) { // Even an Error: the positions have moved past records that are yet to be returned.
            throw new UnreadableRecordException(partition, record.offset(), record.offset() + 1, e);
        }
    }

    private @Nullable ConsumerRecord<K, V> intercept(ConsumerRecord<K, V> read) {
        ConsumerRecord<K, V> record = read;
        for (int i = 0; i < interceptors.size() && record != null; i++) {
            try {
                record = interceptors.get(i).onConsume(record);
            } catch (Throwable e) {
                ClientLog.warn("An interceptor's onConsume failed", e);
            }
        }
        return record;
    }

    /** The records of one poll. */
    private final class PollResult {
        final List<ConsumerRecord<K, V>> records = new ArrayList<>();
        private long bytes;

        boolean hasRoom() {
            return records.size() < settings.maxPollRecords() && bytes < settings.maxPollBytes();
        }

        /** Returns false if the poll's record or byte limit is reached first. */
        boolean readToEnd(AssignedPartition assigned, CompletedFetch completedFetch) {
            while (hasRoom()) {
                LogRecord next = next(assigned, completedFetch);
                if (next == null) {
                    assigned.offset = Math.max(assigned.offset, completedFetch.nextOffset);
                    assigned.lastEpoch = completedFetch.lastEpoch;
                    return true;
                }
                ConsumerRecord<K, V> record = decode(assigned.partition, next, completedFetch.batch());
                assigned.offset = record.offset() + 1;
                assigned.lastEpoch = record.leaderEpoch();
                bytes += (long) record.keyBytes() + record.valueBytes();
                ConsumerRecord<K, V> kept = intercept(record);
                if (kept != null) {
                    records.add(kept);
                }
            }
            return false;
        }

        private @Nullable LogRecord next(AssignedPartition assigned, CompletedFetch completedFetch) {
            try {
                return completedFetch.next(assigned.offset);
            } catch (InvalidBatchException e) {
                RecordBatch batch = completedFetch.batch();
                throw new UnreadableRecordException(
                        assigned.partition, Math.max(assigned.offset, batch.baseOffset()), batch.nextOffset(), e);
            }
        }
    }
}
