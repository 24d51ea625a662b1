package io.millrace.client.consumer;

import io.millrace.client.ClientBuilder;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.internal.NamedSerdes;
import io.millrace.client.serialization.Deserializer;
import io.millrace.v1.ReceiveRequest;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link QueueConsumer}. Where it starts, its locks and its retries are settings of the group. */
public final class QueueConsumerBuilder<K, V> extends ClientBuilder<QueueConsumerBuilder<K, V>> {
    private final @Nullable Deserializer<K> keyDeserializer;
    private final @Nullable Deserializer<V> valueDeserializer;

    /** Where a deserializer is null, a property names it. */
    QueueConsumerBuilder(@Nullable Deserializer<K> keyDeserializer, @Nullable Deserializer<V> valueDeserializer) {
        this.keyDeserializer = keyDeserializer;
        this.valueDeserializer = valueDeserializer;
    }

    /** Required. */
    public QueueConsumerBuilder<K, V> groupId(String id) {
        return property("group.id", id);
    }

    /** The most records that the member holds unsettled. Default: 100. For long jobs, the number that run at once. */
    public QueueConsumerBuilder<K, V> maxPollRecords(int count) {
        return property("max.poll.records", count);
    }

    /** Returns at once; polls wait for the connection. */
    public QueueConsumer<K, V> build() {
        return ClientProperties.build(givenProperties(), this::buildFrom);
    }

    private QueueConsumer<K, V> buildFrom(ClientProperties settings) {
        CommonClientSettings common = CommonClientSettings.of(settings, "millrace-queue-consumer");
        ReceiveRequest.Join join = ReceiveRequest.Join.newBuilder()
                .setGroupId(settings.text("group.id", ""))
                .setMaxUnsettled(settings.intFrom(1, "max.poll.records", 100))
                .setMaxBytes(settings.intFrom(1, "max.partition.fetch.bytes", 1 << 20))
                .setClientId(common.clientId())
                .build();
        ClientProperties.require(!join.getGroupId().isEmpty(), "group.id is required");
        // A program that counts on implicit acknowledgement would see its records again and again.
        settings.choice("share.acknowledgement.mode", "explicit", "explicit");
        Deserializer<K> keys = NamedSerdes.deserializer(keyDeserializer, settings, "key.deserializer");
        Deserializer<V> values = NamedSerdes.deserializer(valueDeserializer, settings, "value.deserializer");
        settings.warnOfUnread();
        return new QueueConsumer<>(common, join, keys, values);
    }
}
