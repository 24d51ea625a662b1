package io.millrace.system.benchmark;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjIntConsumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A client under test. The Java clients take the same properties; the others use only {@code bootstrap.servers}. */
enum BenchmarkClient {
    MILLRACE("Millrace's client") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            var producer = Producer.builder(Serde.bytes(), Serde.bytes())
                    .properties(settings)
                    .build();
            return new Writer(
                    (key, value, failed) -> producer.send(
                            ProducerRecord.of(topic, key, value), (written, failure) -> failed.accept(failure)),
                    producer::flush,
                    producer::close);
        }

        @Override
        Reader reader(Map<String, Object> settings, String topic) {
            var consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                    .properties(settings)
                    .build();
            consumer.assign(consumer.partitionsOf(topic));
            consumer.seekToBeginning(List.of());
            return new Reader(
                    sink -> consumer.poll(POLL).forEach(record -> sink.accept(record.value(), record.partition())),
                    consumer::close);
        }
    },

    KAFKA("Kafka's client") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            return writerOf(kafkaProducer(settings), topic);
        }

        @Override
        Reader reader(Map<String, Object> settings, String topic) {
            var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            consumer.assign(consumer.partitionsFor(topic).stream()
                    .map(each -> new org.apache.kafka.common.TopicPartition(topic, each.partition()))
                    .toList());
            consumer.seekToBeginning(List.of());
            return new Reader(
                    sink -> consumer.poll(POLL).forEach(record -> sink.accept(record.value(), record.partition())),
                    consumer::close);
        }
    },

    KAFKA_TRANSACTIONAL("Kafka's client with transactions") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            var producer = kafkaProducer(with(settings, "transactional.id", topic));
            Writer plain = writerOf(producer, topic);
            producer.initTransactions();
            var uncommitted = new AtomicInteger();
            Runnable commit = () -> {
                if (uncommitted.getAndSet(0) > 0) {
                    producer.flush();
                    producer.commitTransaction();
                }
            };
            return new Writer(
                    (key, value, failed) -> {
                        if (uncommitted.getAndIncrement() == 0) {
                            producer.beginTransaction();
                        }
                        plain.send().accept(key, value, failed);
                        if (uncommitted.get() == RECORDS_PER_TRANSACTION) {
                            commit.run();
                        }
                    },
                    commit,
                    producer::close);
        }

        @Override
        Reader reader(Map<String, Object> settings, String topic) {
            return KAFKA.reader(with(settings, "isolation.level", "read_committed"), topic);
        }
    },

    UNARY_GRPC("unary gRPC") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            return new UnaryGrpcClient(settings, topic).writer();
        }

        @Override
        Reader reader(Map<String, Object> settings, String topic) {
            return new UnaryGrpcClient(settings, topic).reader();
        }
    },

    KCAT("kcat") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            return Kcat.writer(settings, topic);
        }

        @Override
        Reader reader(Map<String, Object> settings, String topic) {
            return Kcat.reader(settings, topic);
        }
    };

    private static final Duration POLL = Duration.ofMillis(100);
    private static final int RECORDS_PER_TRANSACTION = 5000;

    interface Send {
        void accept(byte[] key, byte[] value, Outcome outcome);
    }

    /** Hears null when a record is acknowledged. */
    interface Outcome {
        void accept(Exception failure);
    }

    interface Poll {
        /** The sink is given each value and its partition. */
        void into(ObjIntConsumer<byte[]> sink);
    }

    record Writer(Send send, Runnable flush, Runnable closer) implements AutoCloseable {
        CompletableFuture<Void> write(byte[] value) {
            var acknowledged = new CompletableFuture<Void>();
            send.accept(null, value, failure -> {
                if (failure == null) {
                    acknowledged.complete(null);
                } else {
                    acknowledged.completeExceptionally(failure);
                }
            });
            return acknowledged;
        }

        @Override
        public void close() {
            closer.run();
        }
    }

    record Reader(Poll poll, Runnable closer) implements AutoCloseable {
        @Override
        public void close() {
            closer.run();
        }
    }

    private final String title;

    BenchmarkClient(String title) {
        this.title = title;
    }

    abstract Writer writer(Map<String, Object> settings, String topic);

    /** It starts at the beginning of every partition. */
    abstract Reader reader(Map<String, Object> settings, String topic);

    @Override
    public String toString() {
        return title;
    }

    private static KafkaProducer<byte[], byte[]> kafkaProducer(Map<String, Object> settings) {
        return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    private static Writer writerOf(KafkaProducer<byte[], byte[]> producer, String topic) {
        return new Writer(
                (key, value, failed) -> producer.send(
                        new org.apache.kafka.clients.producer.ProducerRecord<>(topic, key, value),
                        (written, failure) -> failed.accept(failure)),
                producer::flush,
                producer::close);
    }

    private static Map<String, Object> with(Map<String, Object> settings, String name, Object value) {
        var all = new HashMap<>(settings);
        all.put(name, value);
        return all;
    }
}
