package io.millrace.system.benchmark;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A Java client under test. Both take the same properties. */
enum BenchmarkClient {
    MILLRACE("Millrace's client") {
        @Override
        Writer writer(Map<String, Object> settings, String topic) {
            var producer = Producer.builder(Serde.bytes(), Serde.bytes())
                    .properties(settings)
                    .build();
            return new Writer(
                    (value, failed) -> producer.send(
                            ProducerRecord.of(topic, value), (written, failure) -> failed.accept(failure)),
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
            var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
            return new Writer(
                    (value, failed) -> producer.send(
                            new org.apache.kafka.clients.producer.ProducerRecord<>(topic, value),
                            (written, failure) -> failed.accept(failure)),
                    producer::flush,
                    producer::close);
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
    };

    private static final Duration POLL = Duration.ofMillis(100);

    /** Hears null when a record is acknowledged. */
    interface Outcome {
        void accept(Exception failure);
    }

    interface Poll {
        /** The sink is given each value and its partition. */
        void into(ObjIntConsumer<byte[]> sink);
    }

    record Writer(BiConsumer<byte[], Outcome> send, Runnable flush, Runnable closer) implements AutoCloseable {
        CompletableFuture<Void> write(byte[] value) {
            var acknowledged = new CompletableFuture<Void>();
            send.accept(value, failure -> {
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
}
