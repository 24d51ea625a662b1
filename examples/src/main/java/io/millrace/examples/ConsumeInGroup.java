package io.millrace.examples;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.consumer.WakeupException;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Prints records until Ctrl-C. Several of these in one group share the partitions, and each resumes the others' work. */
public final class ConsumeInGroup {
    private ConsumeInGroup() {}

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Arguments: HOST:PORT TOPIC GROUP");
            System.exit(1);
        }
        Consumer<String, String> consumer = Consumer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(args[0])
                .groupId(args[2])
                .offsetReset(OffsetReset.EARLIEST)
                .build();
        var closed = new CompletableFuture<Boolean>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            consumer.wakeup();
            closed.join();
        }));

        // What has been polled is committed every five seconds, and at the close.
        try (consumer) {
            consumer.subscribe(List.of(args[1]));
            while (true) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
                    System.out.println(record.topicPartition() + "@" + record.offset() + ": " + record.value());
                }
            }
        } catch (WakeupException e) {
            System.err.println("Left the group");
        } finally {
            closed.complete(true);
        }
    }
}
