package io.millrace.system.upgrade;

import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The load, with Kafka's clients and a classic group. */
final class KafkaPipeline extends Pipeline {
    private final KafkaProducer<String, String> writer;
    private final KafkaConsumer<String, String> member;
    private final KafkaProducer<String, String> copier;
    private final KafkaConsumer<String, String> reader;

    KafkaPipeline(StockClients clients, String name) {
        super(name);
        writer = clients.producer();
        member = consumer(
                clients.with(Map.of("group.id", name, "enable.auto.commit", false, "auto.offset.reset", "earliest")));
        member.subscribe(List.of(source));
        copier = new KafkaProducer<>(
                clients.with(Map.of("transactional.id", name)), new StringSerializer(), new StringSerializer());
        reader = consumer(clients.with(Map.of("isolation.level", "read_committed", "auto.offset.reset", "none")));
        reader.assign(IntStream.range(0, NumberSequence.PARTITIONS)
                .mapToObj(index -> new TopicPartition(copy, index))
                .toList());
        reader.assignment().forEach(partition -> reader.seek(partition, 0));
        copier.initTransactions();
        start();
    }

    @Override
    CompletableFuture<Long> write(int partition, String value) {
        var offset = new CompletableFuture<Long>();
        writer.send(new ProducerRecord<>(source, partition, null, value), (written, error) -> {
            if (error == null) {
                offset.complete(written.offset());
            } else {
                offset.completeExceptionally(error);
            }
        });
        return offset;
    }

    @Override
    boolean copyInTransaction() {
        var records = member.poll(POLL);
        if (records.isEmpty()) {
            return false;
        }
        copier.beginTransaction();
        records.forEach(each -> copier.send(new ProducerRecord<>(copy, each.partition(), null, each.value())));
        copier.sendOffsetsToTransaction(records.nextOffsets(), member.groupMetadata());
        copier.commitTransaction();
        return true;
    }

    @Override
    void abortTransaction() {
        copier.beginTransaction();
        for (int partition = 0; partition < NumberSequence.PARTITIONS; partition++) {
            copier.send(new ProducerRecord<>(copy, partition, null, ABORTED));
        }
        copier.flush();
        copier.abortTransaction();
    }

    @Override
    void readCopy() {
        reader.poll(POLL).forEach(each -> copied.add(each.partition(), each.value()));
    }

    @Override
    boolean hasReadToTheEnd() {
        return reader.endOffsets(reader.assignment()).entrySet().stream()
                .allMatch(end -> reader.position(end.getKey()) >= end.getValue());
    }

    @Override
    void closeClients() {
        writer.close(Duration.ZERO);
        copier.close(Duration.ZERO);
        member.close(CloseOptions.timeout(Duration.ZERO));
        reader.close(CloseOptions.timeout(Duration.ZERO));
    }

    private static KafkaConsumer<String, String> consumer(Map<String, Object> settings) {
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
