package io.millrace.examples;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.ConsumerRecords;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.List;

/**
 * Copies one topic into another. The copies and the offsets of their originals commit in one transaction, so however
 * often this fails or is killed and is started again, a {@code read_committed} reader sees each record once.
 */
public final class ExactlyOnceCopy {
    private ExactlyOnceCopy() {}

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Arguments: HOST:PORT FROM-TOPIC TO-TOPIC");
            System.exit(1);
        }
        String from = args[1];
        String to = args[2];
        String name = "copy-" + from + "-to-" + to;

        try (var consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                        .bootstrapServers(args[0])
                        .groupId(name)
                        .autoCommit(false)
                        .offsetReset(OffsetReset.EARLIEST)
                        .isolationLevel(IsolationLevel.READ_COMMITTED)
                        .build();
                var producer = Producer.builder(Serde.bytes(), Serde.bytes())
                        .bootstrapServers(args[0])
                        .transactionalId(name)
                        .build()) {
            // Fences an earlier run, and aborts whatever it left open.
            producer.initTransactions();
            consumer.subscribe(List.of(from));
            while (true) {
                ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
                if (records.isEmpty()) {
                    continue;
                }
                producer.beginTransaction();
                for (ConsumerRecord<byte[], byte[]> record : records) {
                    producer.send(new ProducerRecord<>(
                            to, null, record.timestamp(), record.key(), record.value(), record.headers()));
                }
                producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMembership());
                producer.commitTransaction();
                System.out.println("Copied " + records.count() + " records");
            }
        }
    }
}
