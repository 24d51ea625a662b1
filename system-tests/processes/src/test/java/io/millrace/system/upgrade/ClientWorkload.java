package io.millrace.system.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerBuilder;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.producer.RecordMetadata;
import io.millrace.client.serialization.Serde;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * The load, with Millrace's Java client and a consumer group (KIP-848). It is a program of its own, which runs on one
 * release's jars, so it may use only the API that the previous release has.
 */
public final class ClientWorkload extends Pipeline {
    private final Producer<String, String> writer;
    private final Consumer<String, String> member;
    private final Producer<String, String> copier;
    private final Consumer<String, String> reader;

    private ClientWorkload(String servers, String name) {
        super(name);
        writer = Producer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(servers)
                .build();
        member = consumer(servers).groupId(name).autoCommit(false).build();
        member.subscribe(List.of(source));
        copier = Producer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(servers)
                .transactionalId(name)
                .build();
        reader = consumer(servers).isolationLevel(IsolationLevel.READ_COMMITTED).build();
        reader.assign(IntStream.range(0, NumberSequence.PARTITIONS)
                .mapToObj(index -> new TopicPartition(copy, index))
                .toList());
        copier.initTransactions();
        start();
    }

    /** Takes the bootstrap servers and a name. It echoes each line of input after progress, and verifies at their end. */
    public static void main(String[] args) throws IOException {
        System.out.println(Producer.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath());
        try (var load = new ClientWorkload(args[0], args[1])) {
            var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                load.awaitProgress();
                System.out.println(line);
            }
            load.finishAndVerify();
            System.out.println(load);
        }
    }

    @Override
    CompletableFuture<Long> write(int partition, String value) {
        return writer.send(record(source, partition, value)).thenApply(RecordMetadata::offset);
    }

    @Override
    boolean copyInTransaction() {
        var records = new ArrayList<ConsumerRecord<String, String>>();
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        // A poll of the previous release returns one response of each broker, so one poll would never keep up.
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs < POLL.toNanos(); ) {
            var polled = member.poll(POLL);
            polled.forEach(records::add);
            offsets.putAll(polled.nextOffsets());
        }
        if (records.isEmpty()) {
            return false;
        }
        copier.beginTransaction();
        records.forEach(each -> copier.send(record(copy, each.partition(), each.value())));
        copier.sendOffsetsToTransaction(offsets, member.groupMembership());
        copier.commitTransaction();
        return true;
    }

    @Override
    void abortTransaction() {
        copier.beginTransaction();
        IntStream.range(0, NumberSequence.PARTITIONS)
                .mapToObj(partition -> copier.send(record(copy, partition, ABORTED)))
                .toList()
                .forEach(CompletableFuture::join);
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
        member.close(Duration.ZERO);
        reader.close(Duration.ZERO);
    }

    private static ConsumerBuilder<String, String> consumer(String servers) {
        return Consumer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(servers)
                .offsetReset(OffsetReset.EARLIEST);
    }

    private static ProducerRecord<String, String> record(String topic, int partition, String value) {
        return ProducerRecord.<String, String>of(topic, value).withPartition(partition);
    }
}
