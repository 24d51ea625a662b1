package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaRequests.position;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.serialization.Serde;
import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings that bound what a broker does with records and groups. */
@Tag("slow")
class LogGuardsTest {
    @RegisterExtension
    static final TestCluster NODE = TestCluster.of(
            1,
            Map.of(
                    "max.decompressed.message.bytes", "200000",
                    "group.coordinator.rebalance.protocols", "classic",
                    "log.cleaner.io.max.bytes.per.second", "100000",
                    "log.cleaner.backoff.ms", "10",
                    "log.retention.check.interval.ms", "10",
                    "replica.high.watermark.checkpoint.interval.ms", "100",
                    "num.io.threads", "1"));

    private RawKafkaConnection wire;

    @BeforeEach
    void connect() throws IOException {
        wire = new RawKafkaConnection(NODE.address(1));
    }

    @AfterEach
    void disconnect() throws IOException {
        wire.close();
    }

    @Test
    void theDecompressedLimitIsForEachRecordOfACompressedBatch() throws IOException {
        TestTopic limited = wire.create(1, "max.decompressed.message.bytes=1000");
        Compression gzip = Compression.gzip().build();
        String fits = "a".repeat(900);

        assertThat(wire.produce(limited, batch(gzip, fits, fits)).errorCode()).isZero();
        assertThat(wire.produce(limited, batch(fits + fits)).errorCode()).isZero();
        assertThat(wire.produce(limited, batch(gzip, fits + fits)).errorCode()).isEqualTo(Errors.INVALID_RECORD.code());
        assertThat(wire.produce(wire.create(1), batch(gzip, "a".repeat(200_000)))
                        .errorCode())
                .as("the broker's limit")
                .isEqualTo(Errors.INVALID_RECORD.code());
    }

    @ParameterizedTest
    @CsvSource({"gzip,1,9", "lz4,9,17", "zstd,-50,22"})
    void aHigherLevelStoresFewerBytes(String codec, int fast, int thorough) throws IOException {
        assertThat(storedBytes(codec, thorough)).isLessThan(storedBytes(codec, fast));
    }

    @Test
    void theConsumerProtocolIsOffIfItIsLeftOut() throws IOException {
        var join = new ConsumerGroupHeartbeatRequestData()
                .setGroupId("g")
                .setMemberId("m")
                .setRebalanceTimeoutMs(9000)
                .setSubscribedTopicNames(List.of("t"))
                .setTopicPartitions(List.of());

        assertThat(wire.call(join, 1, ConsumerGroupHeartbeatResponseData.class).errorCode())
                .isEqualTo(Errors.UNSUPPORTED_VERSION.code());
    }

    @Test
    void theJavaConsumerIsToldWhyItCannotJoin() throws IOException {
        Map<String, Object> properties = Map.of("bootstrap.servers", NODE.bootstrapServers(), "group.id", "g");
        try (var consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                .properties(properties)
                .build()) {
            consumer.subscribe(List.of(wire.create(1).name()));

            assertThatThrownBy(() -> consumer.poll(Duration.ofSeconds(30)))
                    .hasMessageContaining("group.coordinator.rebalance.protocols");
        }
    }

    /** The cleaner reads the rolled 100 kB twice, which at this rate takes two seconds. */
    @Test
    void theCleanerKeepsToItsRate() throws IOException {
        TestTopic topic = wire.create(1, "cleanup.policy=compact", "segment.bytes=105000");
        long startNs = System.nanoTime();
        for (int count = 0; count < 11; count++) {
            var record = new SimpleRecord("key".getBytes(UTF_8), new byte[10_000]);
            assertThat(wire.produce(topic, MemoryRecords.withRecords(Compression.NONE, record))
                            .errorCode())
                    .isZero();
        }

        await().atMost(StockClients.TIMEOUT).until(() -> Files.size(firstSegment(topic)) < 20_000);

        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(1900));
    }

    @Test
    void aSegmentThatRetentionDropsStaysOnDiskForTheDelay() throws IOException {
        TestTopic topic = wire.create(1, "retention.ms=1", "file.delete.delay.ms=2000");
        Path delayed = firstSegment(topic).resolveSibling(firstSegment(topic).getFileName() + ".delayed");
        long startNs = System.nanoTime();
        wire.produce(topic, batch("old"));

        await().atMost(StockClients.TIMEOUT).until(() -> Files.exists(delayed));
        await().atMost(StockClients.TIMEOUT).until(() -> !Files.exists(delayed));

        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(1990));
    }

    private int storedBytes(String codec, int level) throws IOException {
        TestTopic topic = wire.create(1, "compression.type=" + codec, "compression." + codec + ".level=" + level);
        String text = new Random(1)
                .ints(10_000, 0, 300)
                .mapToObj(word -> "word" + word)
                .collect(Collectors.joining(" "));
        assertThat(wire.produce(topic, batch(text)).errorCode()).isZero();
        assertThat(wire.read(topic)).containsExactly(text);
        return wire.fetch(topic, position(0, 0)).records().sizeInBytes();
    }

    private static Path firstSegment(TestTopic topic) {
        return NODE.layout().logDirectory(1).resolve(topic.name() + "-0").resolve("0".repeat(20) + ".log");
    }
}
