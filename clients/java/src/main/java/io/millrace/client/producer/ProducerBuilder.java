package io.millrace.client.producer;

import io.millrace.client.ClientBuilder;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.internal.NamedSerdes;
import io.millrace.client.serialization.Serializer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link Producer}. */
public final class ProducerBuilder<K, V> extends ClientBuilder<ProducerBuilder<K, V>> {
    private static final String KAFKAS_ROUND_ROBIN = "org.apache.kafka.clients.producer.RoundRobinPartitioner";

    private final @Nullable Serializer<K> keySerializer;
    private final @Nullable Serializer<V> valueSerializer;
    private final List<ProducerInterceptor<K, V>> interceptors = new ArrayList<>();
    private @Nullable Partitioner<K, V> partitioner;

    /** Where a serializer is null, a property names it. */
    ProducerBuilder(@Nullable Serializer<K> keySerializer, @Nullable Serializer<V> valueSerializer) {
        this.keySerializer = keySerializer;
        this.valueSerializer = valueSerializer;
    }

    /** Default: {@link Acks#ALL}. */
    public ProducerBuilder<K, V> acks(Acks acks) {
        return property("acks", acks == Acks.ALL ? "all" : "1");
    }

    /** Default: none. */
    public ProducerBuilder<K, V> compression(Compression compression) {
        return property("compression.type", compression.name());
    }

    /** The size, before compression, at which a batch is sent without lingering. Default: 256 KiB. */
    public ProducerBuilder<K, V> batchSize(int bytes) {
        return property("batch.size", bytes);
    }

    /** How long a batch waits for more records. Default: 5 ms. */
    public ProducerBuilder<K, V> linger(Duration linger) {
        return property("linger.ms", linger.toMillis());
    }

    /** The memory for unacknowledged records. Default: 32 MiB. */
    public ProducerBuilder<K, V> bufferMemory(int bytes) {
        return property("buffer.memory", bytes);
    }

    /** How long a send, or a step of a transaction, may block. Default: a minute. */
    public ProducerBuilder<K, V> maxBlock(Duration timeout) {
        return property("max.block.ms", timeout.toMillis());
    }

    /** How long a record is tried before it fails. Default: two minutes. */
    public ProducerBuilder<K, V> deliveryTimeout(Duration timeout) {
        return property("delivery.timeout.ms", timeout.toMillis());
    }

    /** Makes the producer transactional. The id identifies the producer across restarts. */
    public ProducerBuilder<K, V> transactionalId(String id) {
        return property("transactional.id", id);
    }

    /** By default a key's murmur2 hash decides, and records without one fill a batch for each partition in turn. */
    public ProducerBuilder<K, V> partitioner(Partitioner<K, V> partitioner) {
        this.partitioner = partitioner;
        return this;
    }

    /** Adds an interceptor, which runs after those added before. */
    public ProducerBuilder<K, V> interceptor(ProducerInterceptor<K, V> interceptor) {
        interceptors.add(interceptor);
        return this;
    }

    /** Returns at once; sends wait for the connection. */
    public Producer<K, V> build() {
        return ClientProperties.build(givenProperties(), this::buildFrom);
    }

    @SuppressWarnings("unchecked") // A class that a property names cannot be checked against K and V.
    private Producer<K, V> buildFrom(ClientProperties settings) {
        CommonClientSettings link = CommonClientSettings.of(settings, "millrace-producer");
        ProducerSettings own = ProducerSettings.of(settings);
        Serializer<K> keys =
                keySerializer == null ? NamedSerdes.named(settings, "key.serializer", Serializer.class) : keySerializer;
        Serializer<V> values = valueSerializer == null
                ? NamedSerdes.named(settings, "value.serializer", Serializer.class)
                : valueSerializer;
        Partitioner<K, V> chosen = partitioner == null ? namedPartitioner(settings) : partitioner;
        var all = new ArrayList<>(interceptors);
        settings.instances("interceptor.classes", ProducerInterceptor.class).forEach(all::add);
        settings.warnOfUnread();
        return new Producer<>(link, own, keys, values, chosen, List.copyOf(all));
    }

    @SuppressWarnings("unchecked") // As above.
    private @Nullable Partitioner<K, V> namedPartitioner(ClientProperties settings) {
        String name = settings.text("partitioner.class", "");
        return switch (name) {
            case "" -> null;
            case KAFKAS_ROUND_ROBIN -> Partitioner.roundRobin();
            default -> ClientProperties.instantiate("partitioner.class", name, Partitioner.class);
        };
    }
}
