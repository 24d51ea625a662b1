package io.millrace.client.consumer;

import io.millrace.client.ClientBuilder;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.internal.NamedSerdes;
import io.millrace.client.serialization.Deserializer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link Consumer}. */
public final class ConsumerBuilder<K, V> extends ClientBuilder<ConsumerBuilder<K, V>> {
    private final @Nullable Deserializer<K> keyDeserializer;
    private final @Nullable Deserializer<V> valueDeserializer;
    private final List<ConsumerInterceptor<K, V>> interceptors = new ArrayList<>();

    /** Where a deserializer is null, a property names it. */
    ConsumerBuilder(@Nullable Deserializer<K> keyDeserializer, @Nullable Deserializer<V> valueDeserializer) {
        this.keyDeserializer = keyDeserializer;
        this.valueDeserializer = valueDeserializer;
    }

    /** Needed to subscribe and to commit. */
    public ConsumerBuilder<K, V> groupId(String id) {
        return property("group.id", id);
    }

    /** Makes the member static (KIP-345): after a restart it gets its partitions back without a rebalance. */
    public ConsumerBuilder<K, V> instanceId(String id) {
        return property("group.instance.id", id);
    }

    /** Default: {@link OffsetReset#LATEST}. */
    public ConsumerBuilder<K, V> offsetReset(OffsetReset reset) {
        return property("auto.offset.reset", reset.name());
    }

    /** Whether to commit every 5 s, before a partition is revoked, and on close. Default: true in a group. */
    public ConsumerBuilder<K, V> autoCommit(boolean isOn) {
        return property("enable.auto.commit", isOn);
    }

    /** Default: {@link IsolationLevel#READ_UNCOMMITTED}. */
    public ConsumerBuilder<K, V> isolationLevel(IsolationLevel level) {
        return property("isolation.level", level.name());
    }

    /** Default: the first of the broker's {@code group.consumer.assignors}, which is balanced and sticky. */
    public ConsumerBuilder<K, V> assignor(Assignor assignor) {
        return property(
                "group.remote.assignor", assignor.name().replace("_", "").toLowerCase(Locale.ROOT));
    }

    /** Default: 500. */
    public ConsumerBuilder<K, V> maxPollRecords(int count) {
        return property("max.poll.records", count);
    }

    /** A member that has not polled for this long leaves its group. Default: five minutes. */
    public ConsumerBuilder<K, V> maxPollInterval(Duration interval) {
        return property("max.poll.interval.ms", interval.toMillis());
    }

    /** Adds an interceptor, which runs after those added before. */
    public ConsumerBuilder<K, V> interceptor(ConsumerInterceptor<K, V> interceptor) {
        interceptors.add(interceptor);
        return this;
    }

    /** Returns at once; polls wait for the connection. */
    public Consumer<K, V> build() {
        return ClientProperties.build(givenProperties(), this::buildFrom);
    }

    @SuppressWarnings("unchecked") // A class that a property names cannot be checked against K and V.
    private Consumer<K, V> buildFrom(ClientProperties settings) {
        CommonClientSettings link = CommonClientSettings.of(settings, "millrace-consumer");
        ConsumerSettings own = ConsumerSettings.of(settings);
        Deserializer<K> keys = NamedSerdes.deserializer(keyDeserializer, settings, "key.deserializer");
        Deserializer<V> values = NamedSerdes.deserializer(valueDeserializer, settings, "value.deserializer");
        var all = new ArrayList<>(interceptors);
        settings.instances("interceptor.classes", ConsumerInterceptor.class).forEach(all::add);
        settings.warnOfUnread();
        return new Consumer<>(link, own, keys, values, List.copyOf(all));
    }
}
