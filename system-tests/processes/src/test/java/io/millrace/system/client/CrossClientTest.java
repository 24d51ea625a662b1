package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.MOMENT;
import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.failureOf;
import static io.millrace.system.client.ClientFixture.take;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.Header;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.TimestampType;
import io.millrace.client.producer.Compression;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.testkit.TestCluster;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Millrace's client and Kafka's read each other's records alike. */
@Timeout(120)
class CrossClientTest {
    private static final int PARTITIONS = 7;

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    /** A record, in terms that belong to neither client. */
    private record Content(long timestamp, String key, String value, List<Header> headers) {}

    private record Place(int partition, long offset) {}

    @ParameterizedTest
    @EnumSource(Compression.class)
    void eachReadsWhatEitherHasWritten(Compression codec) throws Exception {
        String topic = clients.topic(PARTITIONS);
        List<Content> contents = contents(new Random(codec.name().hashCode()));

        List<Place> ours = writeWithOurs(topic, codec, contents);
        List<Place> kafkas = writeWithKafkas(topic, codec, contents);

        var written = new HashMap<Place, Content>();
        for (int i = 0; i < contents.size(); i++) {
            written.put(ours.get(i), contents.get(i));
            written.put(kafkas.get(i), contents.get(i));
            if (contents.get(i).key() != null) {
                assertThat(ours.get(i).partition())
                        .as("the key's partition")
                        .isEqualTo(kafkas.get(i).partition());
            }
        }
        assertThat(written).hasSize(2 * contents.size());
        assertThat(readWithOurs(topic, written.size())).isEqualTo(written);
        assertThat(readWithKafkas(topic, written.size())).isEqualTo(written);
    }

    @ParameterizedTest
    @EnumSource(value = Compression.class, mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void theCodecIsUsed(Compression codec) {
        String topic = clients.topic(shape -> shape.config("max.message.bytes", "20000"));
        var record = ProducerRecord.<String, String>of(topic, "x".repeat(100_000));

        assertThat(failureOf(clients.producer().send(record)).errorName()).isEqualTo("MESSAGE_TOO_LARGE");
        assertThat(clients.producer(builder -> builder.compression(codec))
                        .sendAndWait(record)
                        .offset())
                .isZero();
    }

    @Test
    void logAppendTimeIsReportedToProducerAndConsumer() {
        String topic = clients.topic(shape -> shape.config("message.timestamp.type", "LogAppendTime"));
        long stamped = clients.producer()
                .sendAndWait(ProducerRecord.<String, String>of(topic, "x").withTimestamp(1))
                .timestamp();
        var read = take(clients.reader(new TopicPartition(topic, 0)), 1).get(0);

        assertThat(read.timestamp()).isEqualTo(stamped).isGreaterThan(1);
        assertThat(read.timestampType()).isEqualTo(TimestampType.LOG_APPEND_TIME);
    }

    @Test
    void numberSerdesWriteTheSameBytesAsKafkas() {
        assertSameBytes(Serde.shorts(), Serdes.Short(), Short.MIN_VALUE);
        assertSameBytes(Serde.integers(), Serdes.Integer(), -123_456);
        assertSameBytes(Serde.longs(), Serdes.Long(), Long.MAX_VALUE - 1);
        assertSameBytes(Serde.floats(), Serdes.Float(), -1.5f);
        assertSameBytes(Serde.doubles(), Serdes.Double(), Math.PI);
        assertSameBytes(Serde.uuids(), Serdes.UUID(), new UUID(1, -2));
    }

    private static <T> void assertSameBytes(
            Serde<T> ours, org.apache.kafka.common.serialization.Serde<T> kafkas, T value) {
        byte[] bytes = kafkas.serializer().serialize("topic", value);
        assertThat(ours.serialize("topic", value)).isEqualTo(bytes);
        assertThat(ours.deserialize("topic", bytes)).isEqualTo(value);
    }

    private static List<Content> contents(Random random) {
        long nowMs = System.currentTimeMillis();
        return Stream.generate(() -> new Content(
                        nowMs - random.nextInt(1_000_000),
                        text(random, 20),
                        text(random, random.nextInt(100) == 0 ? 100_000 : 200),
                        Stream.generate(() -> header(random))
                                .limit(random.nextInt(3))
                                .toList()))
                .limit(500)
                .toList();
    }

    private static Header header(Random random) {
        String key = List.of("", "trace", "ключ").get(random.nextInt(3));
        String value = text(random, 10);
        return value == null ? new Header(key, null) : Header.of(key, value);
    }

    /** Now and then null or empty. */
    private static String text(Random random, int maxLength) {
        int[] letters = "ab \0\né水🌊".codePoints().toArray();
        return switch (random.nextInt(10)) {
            case 0 -> null;
            case 1 -> "";
            default -> {
                int[] chosen = random.ints(random.nextInt(maxLength), 0, letters.length)
                        .map(i -> letters[i])
                        .toArray();
                yield new String(chosen, 0, chosen.length);
            }
        };
    }

    private List<Place> writeWithOurs(String topic, Compression codec, List<Content> contents) {
        var producer = clients.producer(builder -> builder.compression(codec));
        var sent = contents.stream()
                .map(each -> producer.send(
                        new ProducerRecord<>(topic, null, each.timestamp(), each.key(), each.value(), each.headers())))
                .toList();
        return sent.stream()
                .map(CompletableFuture::join)
                .map(each -> new Place(each.partition(), each.offset()))
                .toList();
    }

    private static List<Place> writeWithKafkas(String topic, Compression codec, List<Content> contents)
            throws Exception {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "compression.type",
                codec.name().toLowerCase(Locale.ROOT));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            var places = new ArrayList<Place>();
            for (var sent : contents.stream()
                    .map(each -> producer.send(forKafka(topic, each)))
                    .toList()) {
                places.add(new Place(sent.get().partition(), sent.get().offset()));
            }
            return places;
        }
    }

    private static org.apache.kafka.clients.producer.ProducerRecord<String, String> forKafka(
            String topic, Content content) {
        var record = new org.apache.kafka.clients.producer.ProducerRecord<>(
                topic, null, content.timestamp(), content.key(), content.value());
        content.headers().forEach(header -> record.headers().add(header.key(), header.value()));
        return record;
    }

    private Map<Place, Content> readWithOurs(String topic, int count) {
        var consumer = clients.consumer(builder -> builder);
        consumer.assign(consumer.partitionsOf(topic));
        return take(consumer, count).stream()
                .collect(Collectors.toMap(
                        each -> new Place(each.partition(), each.offset()),
                        each -> new Content(each.timestamp(), each.key(), each.value(), each.headers())));
    }

    private static Map<Place, Content> readWithKafkas(String topic, int count) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                20);
        var read = new HashMap<Place, Content>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(IntStream.range(0, PARTITIONS)
                    .mapToObj(index -> new org.apache.kafka.common.TopicPartition(topic, index))
                    .toList());
            awaitInThisThread(() -> {
                for (var each : consumer.poll(MOMENT)) {
                    List<Header> headers = Stream.of(each.headers().toArray())
                            .map(header -> new Header(header.key(), header.value()))
                            .toList();
                    read.put(
                            new Place(each.partition(), each.offset()),
                            new Content(each.timestamp(), each.key(), each.value(), headers));
                }
                return read.size() >= count;
            });
        }
        return read;
    }
}
