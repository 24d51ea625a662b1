package io.millrace.cli.console;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.client.admin.Admin;
import io.millrace.client.consumer.QueueConsumer;
import io.millrace.client.consumer.QueueRecord;
import io.millrace.client.consumer.WakeupException;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Polls one topic as a member of a share group. For one thread, except for {@link #stop}. */
public final class QueuePoller implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(RecordPoller.POLL_MS);

    private final QueueConsumer<byte[], byte[]> consumer;
    private long idleSinceMs = RecordPoller.nowMs() + RecordPoller.JOIN_ALLOWANCE_MS;
    private boolean hasJoined;
    private volatile boolean isStopped;

    public QueuePoller(Map<String, String> properties, String topic) {
        consumer = QueueConsumer.builder(Serde.bytes(), Serde.bytes())
                .properties(properties)
                .build();
        consumer.subscribe(List.of(topic));
    }

    /** Fails the command unless the cluster answers and has the topic. A member would wait for both without a word. */
    public static void awaitTopic(ClusterOptions cluster, String topic) {
        try (Admin admin = cluster.auxiliaryAdmin()) {
            SubscriptionOptions.awaitTopic(admin, topic, "or make it with --create");
        }
    }

    public QueueConsumer<byte[], byte[]> consumer() {
        return consumer;
    }

    /** Empty if no record comes for this long, or after {@link #stop}. */
    public List<QueueRecord<byte[], byte[]>> next(long timeoutMs) {
        idleSinceMs = Math.max(idleSinceMs, RecordPoller.nowMs());
        while (!isStopped) {
            List<QueueRecord<byte[], byte[]>> records;
            try {
                records = consumer.poll(POLL);
            } catch (WakeupException stopped) {
                break;
            }
            if (!records.isEmpty()) {
                hasJoined = true;
                idleSinceMs = RecordPoller.nowMs();
                return records;
            }
            if (!hasJoined && consumer.memberId().isPresent()) {
                hasJoined = true;
                idleSinceMs = RecordPoller.nowMs() + RecordPoller.START_ALLOWANCE_MS;
            }
            if (RecordPoller.nowMs() - idleSinceMs >= timeoutMs) {
                break;
            }
        }
        return List.of();
    }

    public void stop() {
        isStopped = true;
        consumer.wakeup();
    }

    /** Takes the place of a last commit, during which more records would arrive only to be released. */
    @Override
    public void close() {
        consumer.close(RecordPoller.CLOSE_TIMEOUT);
    }

    /** After {@link #close}: why some settlements may not have been stored, or null if all were. */
    public @Nullable String settlementFailure() {
        return consumer.commitSync().values().stream()
                .findFirst()
                .map(failure -> "Not all settlements may have been stored, so the group may get some records again: "
                        + failure.getMessage())
                .orElse(null);
    }
}
