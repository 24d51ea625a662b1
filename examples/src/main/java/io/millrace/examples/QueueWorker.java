package io.millrace.examples;

import io.millrace.client.consumer.QueueConsumer;
import io.millrace.client.consumer.QueueRecord;
import io.millrace.client.consumer.WakeupException;
import io.millrace.client.serialization.Serde;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Squares the numbers in a queue until Ctrl-C. Any number of these share the records, even of one partition. */
public final class QueueWorker {
    private QueueWorker() {}

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Arguments: HOST:PORT TOPIC GROUP");
            System.exit(1);
        }
        QueueConsumer<String, String> queue = QueueConsumer.builder(Serde.strings(), Serde.strings())
                .bootstrapServers(args[0])
                .groupId(args[2])
                .maxPollRecords(10)
                .build();
        var closed = new CompletableFuture<Boolean>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            queue.wakeup();
            closed.join();
        }));

        // If the work throws, the close releases the records that are not settled, and other workers get them.
        try (queue) {
            queue.subscribe(List.of(args[1]));
            while (true) {
                for (QueueRecord<String, String> job : queue.poll(Duration.ofSeconds(1))) {
                    String text = String.valueOf(job.value());
                    if (text.matches("-?\\d+")) {
                        System.out.println(job + ": " + text + " squared is " + new BigInteger(text).pow(2));
                        queue.accept(job);
                    } else {
                        // Another attempt would not help. After a failure that may pass, call release instead.
                        System.out.println(job + ": " + text + " is not a number");
                        queue.reject(job);
                    }
                }
            }
        } catch (WakeupException e) {
            System.err.println("Left the group");
        } finally {
            closed.complete(true);
        }
    }
}
