package io.millrace.system.share;

import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A share group that has had the five records of a topic. It has accepted offsets 0 and 4, and holds 3. Offset 2 waits for its
 * back-off, and 1 for its dead letter, whose topic does not exist.
 */
public final class HeldUpQueue {
    public static final String DEAD_LETTERS = "dlq.missing";

    private HeldUpQueue() {}

    /** Offset 0 is five hours old, and each later one an hour younger. */
    public static void createTopic(StockClients clients, String topic, int brokerId) throws Exception {
        clients.createTopic(topic, Map.of(), List.of(List.of(brokerId)));
        try (var producer = clients.producer()) {
            for (int offset = 0; offset < 5; offset++) {
                long timeMs = System.currentTimeMillis()
                        - Duration.ofHours(5 - offset).toMillis();
                producer.send(new ProducerRecord<>(topic, 0, timeMs, null, "job-" + offset))
                        .get();
            }
        }
    }

    /** Returns the member that holds offset 3. */
    public static StockQueueWorker work(StockClients clients, String group, String topic) throws Exception {
        StockQueueWorker.configure(
                clients,
                group,
                "errors.deadletterqueue.topic.name=" + DEAD_LETTERS,
                "share.retry.backoff.ms=600000",
                "share.record.lock.duration.ms=60000");
        var worker = new StockQueueWorker(clients, group, topic);
        worker.take(5, record -> switch ((int) record.offset()) {
            case 1 -> AcknowledgeType.REJECT;
            case 2 -> AcknowledgeType.RELEASE;
            case 3 -> null;
            default -> AcknowledgeType.ACCEPT;
        });
        return worker;
    }

    public static void createDeadLetterTopic(StockClients clients) throws Exception {
        clients.createTopic(DEAD_LETTERS, Map.of("errors.deadletterqueue.group.enable", "true"), List.of(List.of(1)));
    }
}
