package io.millrace.client.consumer;

import io.millrace.client.Header;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.serialization.Deserializer;
import io.millrace.v1.Disposition;
import io.millrace.v1.StoredRecord;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One delivery of a record to a {@link QueueConsumer}. Thread-safe if the deserializers are. */
public final class QueueRecord<K, V> {
    private final QueueStream stream;
    private final QueueStream.Delivery delivery;
    private final Deserializer<K> keys;
    private final Deserializer<V> values;
    private volatile @Nullable ConsumerRecord<K, V> deserialized;
    private boolean isSettled;

    QueueRecord(QueueStream stream, QueueStream.Delivery delivery, Deserializer<K> keys, Deserializer<V> values) {
        this.stream = stream;
        this.delivery = delivery;
        this.keys = keys;
        this.values = values;
    }

    public TopicPartition topicPartition() {
        return delivery.id().partition();
    }

    public long offset() {
        return delivery.id().offset();
    }

    /** 1 for the first delivery. */
    public int deliveryCount() {
        return delivery.delivered().getDeliveryCount();
    }

    /** The record is released unless it is settled or renewed in time. Renew it every half of this. */
    public Duration lockDuration() {
        return Duration.ofMillis(delivery.lockDurationMs());
    }

    /** Throws as {@link #toConsumerRecord} does. */
    public @Nullable K key() {
        return toConsumerRecord().key();
    }

    /** Throws as {@link #toConsumerRecord} does. */
    public @Nullable V value() {
        return toConsumerRecord().value();
    }

    /**
     * The record with its timestamp and headers. Its leader epoch is -1. The deserializers run at the first call and not
     * in the poll, so that a record that they refuse can be settled like any other.
     *
     * @throws UnreadableRecordException if a deserializer throws
     */
    public ConsumerRecord<K, V> toConsumerRecord() {
        ConsumerRecord<K, V> record = deserialized;
        if (record == null) {
            try {
                record = deserialize(delivery.delivered().getRecord());
            } catch (RuntimeException e) {
                throw new UnreadableRecordException(topicPartition(), offset(), offset() + 1, e);
            }
            deserialized = record;
        }
        return record;
    }

    /** As in {@code orders-0@17}. */
    @Override
    public String toString() {
        return topicPartition() + "@" + offset();
    }

    /** A renewal of a settled record is ignored, since it may come from a timer that races with the work. */
    synchronized void settle(Disposition disposition) {
        boolean isRenewal = disposition == Disposition.DISPOSITION_RENEW;
        if (!isSettled) {
            isSettled = !isRenewal;
            stream.settle(delivery.id(), disposition);
        } else if (!isRenewal) {
            throw new IllegalStateException("The record " + this + " is settled already");
        }
    }

    private ConsumerRecord<K, V> deserialize(StoredRecord stored) {
        String topic = topicPartition().topic();
        return new ConsumerRecord<>(
                topic,
                topicPartition().partition(),
                offset(),
                OffsetAndMetadata.UNKNOWN_EPOCH,
                stored.getTimestampMs(),
                stored.getTimestampType() == io.millrace.v1.TimestampType.TIMESTAMP_TYPE_LOG_APPEND_TIME
                        ? TimestampType.LOG_APPEND_TIME
                        : TimestampType.CREATE_TIME,
                stored.hasKey() ? keys.deserialize(topic, stored.getKey().toByteArray()) : null,
                stored.hasValue() ? values.deserialize(topic, stored.getValue().toByteArray()) : null,
                stored.getHeadersList().stream()
                        .map(each -> new Header(
                                each.getKey(), each.hasValue() ? each.getValue().toByteArray() : null))
                        .toList(),
                stored.hasKey() ? stored.getKey().size() : -1,
                stored.hasValue() ? stored.getValue().size() : -1);
    }
}
