package io.millrace.system.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerBuilder;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerBuilder;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Creates Millrace's own clients for one cluster, and closes them after each test. */
final class ClientFixture implements AutoCloseable, AfterEachCallback {
    static final Duration TIMEOUT = Duration.ofSeconds(60);
    static final Duration MOMENT = Duration.ofMillis(20);
    static final Map<String, String> QUICK_COORDINATORS = Map.of(
            "group.initial.rebalance.delay.ms", "0",
            "offsets.topic.num.partitions", "1",
            "transaction.state.log.num.partitions", "1",
            "auto.create.topics.enable", "false");

    private static final AtomicInteger NAMES = new AtomicInteger();

    private final TestCluster cluster;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private Admin admin;

    ClientFixture(TestCluster cluster) {
        this.cluster = cluster;
    }

    static String freshName() {
        return "name-" + NAMES.incrementAndGet();
    }

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    static void awaitInThisThread(Callable<Boolean> condition) {
        await().atMost(TIMEOUT)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .until(condition);
    }

    /** Polls until there are at least {@code count} records. */
    static <K, V> List<ConsumerRecord<K, V>> take(Consumer<K, V> consumer, int count) {
        var records = new ArrayList<ConsumerRecord<K, V>>();
        awaitInThisThread(() -> {
            consumer.poll(MOMENT).forEach(records::add);
            return records.size() >= count;
        });
        return records;
    }

    static <V> List<V> takeValues(Consumer<?, V> consumer, int count) {
        return take(consumer, count).stream().map(ConsumerRecord::value).toList();
    }

    static MillraceException failureOf(CompletableFuture<?> future) {
        assertThat(future).failsWithin(TIMEOUT);
        return (MillraceException) future.handle((value, failure) -> failure).join();
    }

    Admin admin() {
        if (admin == null) {
            admin = Admin.connect(cluster.bootstrapServers());
            closers.push(admin::close);
        }
        return admin;
    }

    String topic(int partitions) {
        return topic(topic -> topic.partitions(partitions));
    }

    String topic(UnaryOperator<NewTopic> shape) {
        String name = freshName();
        admin().topics().create(shape.apply(NewTopic.named(name))).join();
        return name;
    }

    /** The only partition of a new topic. */
    TopicPartition partition() {
        return new TopicPartition(topic(1), 0);
    }

    Producer<String, String> producer() {
        return producer(builder -> builder);
    }

    Producer<String, String> producer(UnaryOperator<ProducerBuilder<String, String>> shape) {
        Producer<String, String> producer = shape.apply(
                        Producer.builder(Serde.strings(), Serde.strings()).bootstrapServers(cluster.bootstrapServers()))
                .build();
        closers.push(() -> producer.close(Duration.ZERO));
        return producer;
    }

    /** The consumer starts at the earliest offset, unless {@code shape} says otherwise. */
    Consumer<String, String> consumer(UnaryOperator<ConsumerBuilder<String, String>> shape) {
        Consumer<String, String> consumer = shape.apply(Consumer.builder(Serde.strings(), Serde.strings())
                        .bootstrapServers(cluster.bootstrapServers())
                        .offsetReset(OffsetReset.EARLIEST))
                .build();
        closers.push(consumer::close);
        return consumer;
    }

    Consumer<String, String> reader(TopicPartition partition) {
        return reader(partition, builder -> builder);
    }

    Consumer<String, String> reader(TopicPartition partition, UnaryOperator<ConsumerBuilder<String, String>> shape) {
        Consumer<String, String> consumer = consumer(shape);
        consumer.assign(List.of(partition));
        return consumer;
    }

    void write(TopicPartition partition, List<String> values) {
        try (Producer<String, String> producer = producer()) {
            values.stream()
                    .map(value -> producer.send(ProducerRecord.<String, String>of(partition.topic(), value)
                            .withPartition(partition.partition())))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    /** All that a {@code read_committed} reader can see now. */
    List<String> read(TopicPartition partition) {
        try (var consumer = reader(partition, builder -> builder.isolationLevel(IsolationLevel.READ_COMMITTED))) {
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            var values = new ArrayList<String>();
            awaitInThisThread(() -> {
                consumer.poll(MOMENT).forEach(record -> values.add(record.value()));
                return consumer.position(partition) >= end;
            });
            return values;
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        close();
    }

    @Override
    public void close() {
        admin = null;
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
