package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.Header;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.Log;
import io.millrace.client.serialization.Deserializer;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the cursors' chunks into what a poll returns, and moves their positions. Belongs to the polling thread. */
final class RecordReader<K, V> {
    private final ConsumerSettings settings;
    private final Deserializer<K> keys;
    private final Deserializer<V> values;
    private final List<ConsumerInterceptor<K, V>> interceptors;

    RecordReader(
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
    ConsumerRecords<K, V> read(Cursors cursors) {
        var harvest = new Harvest();
        var nextOffsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (Cursor cursor = cursors.firstReadable();
                cursor != null && harvest.hasRoom();
                cursor = cursors.firstReadable()) {
            long before = cursor.offset;
            try {
                if (harvest.readToEnd(cursor, requireNonNull(cursor.chunk))) {
                    cursors.finishChunk(cursor);
                }
            } catch (UnreadableRecordException e) {
                cursors.rewind(cursor);
                cursors.fail(cursor, e);
            }
            if (cursor.offset > before) {
                nextOffsets.put(cursor.partition, cursor.position());
            }
        }
        return new ConsumerRecords<>(harvest.records, nextOffsets);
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
                Log.warn("An interceptor's onConsume failed", e);
            }
        }
        return record;
    }

    /** The records of one poll. */
    private final class Harvest {
        final List<ConsumerRecord<K, V>> records = new ArrayList<>();
        private long bytes;

        boolean hasRoom() {
            return records.size() < settings.maxPollRecords() && bytes < settings.maxPollBytes();
        }

        /** Returns false if it ran out of room first. */
        boolean readToEnd(Cursor cursor, Chunk chunk) {
            while (hasRoom()) {
                LogRecord next = next(cursor, chunk);
                if (next == null) {
                    cursor.offset = Math.max(cursor.offset, chunk.nextOffset);
                    cursor.lastEpoch = chunk.lastEpoch;
                    return true;
                }
                ConsumerRecord<K, V> record = decode(cursor.partition, next, chunk.batch());
                cursor.offset = record.offset() + 1;
                cursor.lastEpoch = record.leaderEpoch();
                bytes += (long) record.keyBytes() + record.valueBytes();
                ConsumerRecord<K, V> kept = intercept(record);
                if (kept != null) {
                    records.add(kept);
                }
            }
            return false;
        }

        private @Nullable LogRecord next(Cursor cursor, Chunk chunk) {
            try {
                return chunk.next(cursor.offset);
            } catch (InvalidBatchException e) {
                RecordBatch batch = chunk.batch();
                throw new UnreadableRecordException(
                        cursor.partition, Math.max(cursor.offset, batch.baseOffset()), batch.nextOffset(), e);
            }
        }
    }
}
