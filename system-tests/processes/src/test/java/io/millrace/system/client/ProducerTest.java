package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.failureOf;
import static io.millrace.system.client.ClientFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerInterceptor;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.producer.RecordMetadata;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class ProducerTest {
    private static final Duration FOREVER = Duration.ofHours(1);

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    @Test
    void callbacksComeInOrderAndNameTheOffsets() {
        TopicPartition partition = clients.partition();
        var producer = clients.producer(builder -> builder.batchSize(200));
        var offsets = new ArrayList<String>();
        numbers(0, 2000)
                .forEach(value -> producer.send(
                        ProducerRecord.of(partition.topic(), value),
                        (written, failure) -> offsets.add("" + written.offset())));
        producer.flush();

        assertThat(offsets).isEqualTo(numbers(0, 2000)).isEqualTo(clients.read(partition));
        assertThat(producer.bufferedBytes()).isZero();
    }

    @Test
    void aBatchLingersUntilItIsFullOrSomebodyWaits() {
        TopicPartition partition = clients.partition();
        var producer = clients.producer(builder -> builder.linger(FOREVER).batchSize(1000));
        var first = producer.send(ProducerRecord.of(partition.topic(), "first"));
        clients.write(partition, List.of("overtakes"));
        assertThat(first).isNotDone();

        var second = producer.send(ProducerRecord.of(partition.topic(), "x".repeat(1000)));
        assertThat(first.join().offset()).isEqualTo(1);
        assertThat(second.join().offset()).isEqualTo(2);
        assertThat(producer.sendAndWait(ProducerRecord.of(partition.topic(), "awaited"))
                        .offset())
                .isEqualTo(3);

        var last = producer.send(ProducerRecord.of(partition.topic(), "sent by the close"));
        producer.close();
        assertThat(last).isCompleted();
        assertThatThrownBy(() -> producer.send(ProducerRecord.of(partition.topic(), "late")))
                .isInstanceOf(IllegalStateException.class)
                .hasMessage("The producer is closed");
    }

    @Test
    void keylessRecordsStickToAPartitionAndInTimeReachAll() {
        String topic = clients.topic(4);
        var producer = clients.producer(builder -> builder.linger(FOREVER).batchSize(20_000));
        List<Integer> partitions = partitionsOf(producer, topic, null, 1000);

        assertThat(Set.copyOf(partitions.subList(0, 100))).hasSize(1);
        assertThat(Set.copyOf(partitions)).hasSize(4);
    }

    @Test
    void aPartitionerOverridesTheKey() {
        String topic = clients.topic(3);
        var dealer = clients.producer(builder -> builder.property("partitioner.class", RoundRobinPartitioner.class));
        var last = clients.producer(builder -> builder.partitioner((record, key, count) -> count - 1));
        var astray = clients.producer(builder -> builder.partitioner((record, key, count) -> count));

        assertThat(partitionsOf(dealer, topic, "key", 5)).containsExactly(0, 1, 2, 0, 1);
        assertThat(partitionsOf(last, topic, "key", 3)).containsOnly(2);
        assertThatThrownBy(() -> astray.send(ProducerRecord.of(topic, "x"))).hasMessageContaining("partitions 0 to 2");
    }

    @Test
    void aFullBufferRefusesAfterMaxBlockAndLosesNothingThatItTook() throws IOException {
        TopicPartition partition = clients.partition();
        try (var link = new FaultyProxy(CLUSTER.address(1), List.of())) {
            var producer = clients.producer(builder -> builder.bootstrapServers(link.address())
                    .bufferMemory(64 << 10)
                    .maxBlock(Duration.ofSeconds(1)));
            awaitInThisThread(() ->
                    !producer.send(ProducerRecord.of(partition.topic(), "0")).isCompletedExceptionally());
            producer.flush();
            link.hold();

            int taken = 0;
            CompletableFuture<RecordMetadata> sent;
            do {
                sent = producer.send(ProducerRecord.of(partition.topic(), Integer.toString(++taken)));
            } while (!sent.isDone() && taken < 2000);

            assertThat(failureOf(sent)).hasMessageContaining("buffer.memory");
            assertThat(failureOf(sent).mayHaveTakenEffect()).isFalse();
            assertThat(producer.bufferedBytes()).isBetween(48L << 10, 64L << 10);
            link.release();
            producer.flush();
            assertThat(clients.read(partition)).isEqualTo(numbers(0, taken));
        }
    }

    @Test
    void manyThreadsShareASmallBuffer() {
        String topic = clients.topic(4);
        var producer = clients.producer(builder -> builder.bufferMemory(8 << 10).linger(FOREVER));
        IntStream.range(0, 4)
                .mapToObj(index -> CompletableFuture.runAsync(
                        () -> numbers(0, 2000)
                                .forEach(value -> producer.send(ProducerRecord.<String, String>of(topic, value)
                                        .withPartition(index))),
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        producer.flush();

        for (int index = 0; index < 4; index++) {
            assertThat(clients.read(new TopicPartition(topic, index))).isEqualTo(numbers(0, 2000));
        }
    }

    @Test
    void aRecordFailsAtItsDeliveryTimeoutAndLaterOnesAreWritten() throws IOException {
        TopicPartition partition = clients.partition();
        try (var link = new FaultyProxy(CLUSTER.address(1), List.of())) {
            var producer = clients.producer(
                    builder -> builder.bootstrapServers(link.address()).deliveryTimeout(Duration.ofSeconds(3)));
            producer.sendAndWait(ProducerRecord.of(partition.topic(), "before"));
            link.hold();

            MillraceException failure = failureOf(producer.send(ProducerRecord.of(partition.topic(), "in doubt")));
            assertThat(failure).hasMessageContaining("delivery.timeout.ms");
            assertThat(failure.mayHaveTakenEffect()).isTrue();

            link.release();
            producer.sendAndWait(ProducerRecord.of(partition.topic(), "after"));
            assertThat(clients.read(partition))
                    .isIn(List.of("before", "after"), List.of("before", "in doubt", "after"));
        }
    }

    @Test
    void aRecordThatTheTopicRefusesFailsAlone() {
        String topic =
                clients.topic(shape -> shape.config("cleanup.policy", "compact").config("max.message.bytes", "2000"));
        var producer = clients.producer(builder -> builder.linger(FOREVER));
        var outcomes = new ArrayList<CompletableFuture<RecordMetadata>>();
        for (String value : numbers(0, 20)) {
            outcomes.add(producer.send(ProducerRecord.of(topic, "key", value)));
            if (value.equals("6")) {
                outcomes.add(producer.send(ProducerRecord.of(topic, "has no key")));
                outcomes.add(producer.send(ProducerRecord.of(topic, "key", "x".repeat(3000))));
            }
        }
        producer.flush();

        assertThat(outcomes.stream()
                        .filter(CompletableFuture::isCompletedExceptionally)
                        .map(each -> failureOf(each).errorName()))
                .containsExactly("INVALID_RECORD", "MESSAGE_TOO_LARGE");
        assertThat(clients.read(new TopicPartition(topic, 0))).isEqualTo(numbers(0, 20));
    }

    @Test
    void whatCannotBeSentFailsAtOnceWithTheCause() {
        String topic = clients.topic(1);
        var producer = clients.producer(builder -> builder.maxBlock(FOREVER));

        assertThat(failureOf(producer.send(ProducerRecord.of("absent", "x")))).hasMessageContaining("absent");
        assertThat(failureOf(producer.send(ProducerRecord.of("no spaces", "x"))))
                .hasMessageContaining("no spaces");
        assertThat(failureOf(producer.send(
                        ProducerRecord.<String, String>of(topic, "x").withPartition(1))))
                .hasMessageContaining("has no partition 1");
        assertThat(failureOf(producer.send(ProducerRecord.of(topic, "x".repeat(1 << 20)))))
                .hasMessageContaining("max.request.size");
    }

    @Test
    void itFollowsATopicThatGrowsOrIsRecreated() {
        String topic = clients.topic(1);
        var producer = clients.producer();
        producer.sendAndWait(ProducerRecord.of(topic, "old"));
        clients.admin().topics().grow(topic, 2).join();
        awaitInThisThread(() -> producer.partitionCount(topic) == 2);

        clients.admin().topics().delete(topic).join();
        clients.admin().topics().create(NewTopic.named(topic)).join();
        producer.sendAndWait(ProducerRecord.<String, String>of(topic, "new").withPartition(0));
        assertThat(clients.read(new TopicPartition(topic, 0))).containsExactly("new");
    }

    @Test
    void interceptorsSeeEachRecordAndOutcomeAndOneThatThrowsHarmsNothing() {
        TopicPartition partition = clients.partition();
        var outcomes = new CopyOnWriteArrayList<String>();
        var producer = clients.producer(builder -> builder.interceptor(new ProducerInterceptor<>() {
                    @Override
                    public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
                        throw new IllegalStateException("thrown by the test");
                    }
                })
                .interceptor(new ProducerInterceptor<>() {
                    @Override
                    public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
                        return ProducerRecord.of(record.topic(), record.value() + "!");
                    }

                    @Override
                    public void onAcknowledgement(RecordMetadata written, MillraceException failure) {
                        outcomes.add(written == null ? failure.errorName() : "at " + written.offset());
                    }
                }));
        producer.sendAndWait(ProducerRecord.of(partition.topic(), "hello"));
        failureOf(producer.send(ProducerRecord.of("absent", "x")));

        assertThat(clients.read(partition)).containsExactly("hello!");
        assertThat(outcomes).containsExactly("at 0", "UNKNOWN_TOPIC_OR_PARTITION");
    }

    @Test
    void aCallbackMaySendButNotWait() {
        String topic = clients.topic(1);
        var producer = clients.producer(builder -> builder.linger(FOREVER));
        var complaint = new CompletableFuture<Throwable>();
        producer.send(ProducerRecord.of(topic, "first"), (written, failure) -> {
            producer.send(ProducerRecord.of(topic, "second"));
            complaint.complete(catchThrowable(producer::flush));
        });
        producer.flush();
        producer.flush();

        assertThat(complaint.join()).isInstanceOf(IllegalStateException.class);
        assertThat(clients.read(new TopicPartition(topic, 0))).containsExactly("first", "second");
    }

    @Test
    void propertiesWrittenForKafkaWork() {
        TopicPartition partition = clients.partition();
        var properties = new Properties();
        properties.put("bootstrap.servers", CLUSTER.bootstrapServers());
        properties.put("key.serializer", "org.apache.kafka.common.serialization.LongSerializer");
        properties.put("value.serializer", org.apache.kafka.common.serialization.StringSerializer.class);
        properties.put("acks", "1");
        properties.put("linger.ms", 0);
        try (Producer<Long, String> producer = Producer.fromProperties(properties)) {
            producer.send(ProducerRecord.of(partition.topic(), 7L, "seven"));
        }
        assertThat(clients.read(partition)).containsExactly("seven");
    }

    @ParameterizedTest
    @CsvSource({
        "acks,2",
        "linger.ms,-1",
        "batch.size,big",
        "compression.type,rar",
        "bootstrap.servers,nowhere",
        "partitioner.class,no.Such",
        "security.protocol,carrier-pigeon"
    })
    void aBadPropertyIsNamed(String name, String value) {
        assertThatThrownBy(() -> clients.producer(builder -> builder.property(name, value)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll(name, value);
    }

    private static List<Integer> partitionsOf(Producer<String, String> producer, String topic, String key, int count) {
        var sent = Stream.generate(() -> producer.send(ProducerRecord.of(topic, key, "x".repeat(100))))
                .limit(count)
                .toList();
        producer.flush();
        return sent.stream().map(each -> each.join().partition()).toList();
    }
}
