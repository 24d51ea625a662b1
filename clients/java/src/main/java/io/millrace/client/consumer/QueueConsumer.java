package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.CommonClientSettings;
import io.millrace.client.serialization.Deserializer;
import io.millrace.v1.Disposition;
import io.millrace.v1.ReceiveRequest;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A member of a share group: each record goes to one member at a time, and comes again until it is accepted or
 * rejected. Nothing is accepted unless the application says so.
 *
 * <pre>{@code
 * try (var queue = QueueConsumer.builder(Serde.strings(), Serde.strings())
 *         .bootstrapServers("localhost:9092").groupId("mailers").build()) {
 *     queue.subscribe(List.of("mail"));
 *     while (true) {
 *         for (QueueRecord<String, String> record : queue.poll(Duration.ofSeconds(1))) {
 *             send(record.value());
 *             queue.accept(record);
 *         }
 *     }
 * }
 * }</pre>
 *
 * One thread at a time subscribes, polls and closes. Any thread may settle records, commit and call {@link #wakeup}.
 */
public final class QueueConsumer<K, V> implements AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final SingleThreadGuard guard = new SingleThreadGuard();
    private final PollSignal pollSignal = new PollSignal();

    private final SettlementFailures failures = new SettlementFailures();
    private final ClusterClient link;
    private final Deserializer<K> keys;
    private final Deserializer<V> values;

    private ReceiveRequest.Join join;
    private volatile @Nullable QueueStream stream;
    private long nextJoinNs = System.nanoTime();

    /** @param join without topics */
    QueueConsumer(
            CommonClientSettings settings, ReceiveRequest.Join join, Deserializer<K> keys, Deserializer<V> values) {
        this.join = join;
        this.keys = keys;
        this.values = values;
        link = new ClusterClient(settings);
        link.onMetadata(pollSignal::signal);
    }

    public static <K, V> QueueConsumerBuilder<K, V> builder(
            Deserializer<K> keyDeserializer, Deserializer<V> valueDeserializer) {
        return new QueueConsumerBuilder<>(keyDeserializer, valueDeserializer);
    }

    /** From properties alone, which name the {@code key.deserializer} and {@code value.deserializer}. */
    public static <K, V> QueueConsumer<K, V> fromProperties(Map<?, ?> properties) {
        return new QueueConsumerBuilder<K, V>(null, null).properties(properties).build();
    }

    /**
     * Joins the group for these topics, from the next poll on. They need not exist yet. A change of topics releases the
     * records that are not settled.
     */
    public void subscribe(Collection<String> topics) {
        ClientProperties.require(!topics.isEmpty(), "Name at least one topic");
        guard.run(() -> {
            ReceiveRequest.Join before = join;
            join = before.toBuilder()
                    .clearTopics()
                    .addAllTopics(new TreeSet<>(topics))
                    .build();
            QueueStream current = stream;
            if (current != null && !join.equals(before)) {
                current.leave();
            }
        });
    }

    /**
     * Returns as soon as there are records, or else when the time is up. None come while the member holds {@code
     * max.poll.records} unsettled. If the member's broker is lost, it joins again through another.
     *
     * @throws WakeupException after {@link #wakeup}
     * @throws MillraceException if the group refuses the member. The next poll tries again
     */
    public List<QueueRecord<K, V>> poll(Duration timeout) {
        return guard.get(() -> {
            if (join.getTopicsCount() == 0) {
                throw new IllegalStateException("Subscribe before the first poll");
            }
            try {
                return pollFor(NANOSECONDS.convert(timeout));
            } finally {
                Optional.ofNullable(stream).ifPresent(QueueStream::onPollEnd);
            }
        });
    }

    /** Makes the current poll, or else the next, throw {@link WakeupException}. */
    public void wakeup() {
        pollSignal.wakeup();
    }

    /** The record is done. Like every settlement this is sent within 10 ms, and a commit tells whether it was stored. */
    public void accept(QueueRecord<?, ?> record) {
        record.settle(Disposition.DISPOSITION_ACCEPT);
    }

    /** The record comes again after the group's back-off. At the group's limit of deliveries this rejects it. */
    public void release(QueueRecord<?, ?> record) {
        record.settle(Disposition.DISPOSITION_RELEASE);
    }

    /** The record never comes again, and goes to the group's dead letter topic if there is one. */
    public void reject(QueueRecord<?, ?> record) {
        record.settle(Disposition.DISPOSITION_REJECT);
    }

    /** Starts the record's lock anew. The record has yet to be settled. */
    public void renew(QueueRecord<?, ?> record) {
        record.settle(Disposition.DISPOSITION_RENEW);
    }

    /**
     * Waits until every settlement so far is answered, for up to {@code default.api.timeout.ms}.
     *
     * @return the first failure of each partition since the last commit, by any thread; empty if all settlements are stored. After a
     *     failure, records may come again. INVALID_RECORD_STATE means that the member no longer held one of them
     */
    public Map<TopicPartition, MillraceException> commitSync() {
        return ClientFutures.await(commit());
    }

    /** Like {@link #commitSync}, without waiting. */
    public CompletableFuture<Map<TopicPartition, MillraceException>> commitAsync() {
        return ClientFutures.offLoop(commit());
    }

    /** The id under which the group lists this member. Empty while it is not in the group. */
    public Optional<String> memberId() {
        return Optional.ofNullable(stream).flatMap(QueueStream::memberId);
    }

    /** Sends the last settlements, releases the other records and leaves the group, within 30 s. */
    @Override
    public void close() {
        close(CLOSE_TIMEOUT);
    }

    public void close(Duration timeout) {
        guard.close(() -> {
            try (link) {
                QueueStream current = stream;
                if (current != null) {
                    ClientFutures.awaitEnd(
                            current.leave(), Deadline.after(MILLISECONDS.convert(timeout), MILLISECONDS));
                    current.abort(MillraceException.ABANDONED, "The consumer was closed");
                }
            }
        });
    }

    private CompletableFuture<Map<TopicPartition, MillraceException>> commit() {
        QueueStream current = stream;
        return current == null
                ? CompletableFuture.completedFuture(failures.take())
                : current.flush().thenApply(answered -> failures.take());
    }

    private List<QueueRecord<K, V>> pollFor(long timeoutNs) {
        long startNs = System.nanoTime();
        while (true) {
            pollSignal.throwIfPollMustEnd(link);
            long untilJoinNs = stayInGroup();
            QueueStream current = stream;
            List<QueueRecord<K, V>> records = current == null
                    ? List.of()
                    : current.take().stream()
                            .map(each -> new QueueRecord<>(current, each, keys, values))
                            .toList();
            long leftNs = timeoutNs - (System.nanoTime() - startNs);
            if (!records.isEmpty() || leftNs <= 0) {
                return records;
            }
            pollSignal.await(Math.min(leftNs, untilJoinNs));
        }
    }

    /** Replaces a stream that has ended. Returns the nanoseconds until it should be called again. */
    private long stayInGroup() {
        QueueStream current = stream;
        if (current != null) {
            CallFailure end = current.end();
            if (end == null) {
                return Long.MAX_VALUE;
            }
            stream = null;
            nextJoinNs =
                    System.nanoTime() + MILLISECONDS.toNanos(link.settings().retryBackoffMs());
            if (!end.isRetriable()) {
                throw end.toException(false);
            }
        }
        long backoffNs = nextJoinNs - System.nanoTime();
        if (backoffNs > 0) {
            return backoffNs;
        }
        BrokerAddress broker = link.metadata().metadataBroker();
        if (broker != null) {
            var next = new QueueStream(link, broker, pollSignal, failures);
            next.start(join);
            stream = next;
        }
        return Long.MAX_VALUE;
    }
}
