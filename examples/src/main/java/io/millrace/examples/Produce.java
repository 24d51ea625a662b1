package io.millrace.examples;

import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.producer.RecordMetadata;
import io.millrace.client.serialization.Serde;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Writes each word as a record, and prints where it landed. */
public final class Produce {
    private Produce() {}

    public static void main(String[] args) {
        if (args.length < 3) {
            System.err.println("Arguments: HOST:PORT TOPIC WORD...");
            System.exit(1);
        }
        String topic = args[1];
        List<String> words = List.of(args).subList(2, args.length);

        try (var producer = Producer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(args[0])
                .build()) {
            // All are sent before any is awaited, so they travel in batches. Equal keys share a partition.
            List<CompletableFuture<RecordMetadata>> results = words.stream()
                    .map(word -> producer.send(ProducerRecord.of(topic, word, word)))
                    .toList();
            for (int i = 0; i < words.size(); i++) {
                RecordMetadata written = results.get(i).join();
                System.out.println(words.get(i) + " -> " + topic + "-" + written.partition() + "@" + written.offset());
            }
        }
    }
}
