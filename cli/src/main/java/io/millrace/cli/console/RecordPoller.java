package io.millrace.cli.console;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerRecords;
import io.millrace.client.consumer.RebalanceListener;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Polls the topics of {@link SubscriptionOptions}, and follows added and deleted topics and partitions. For one thread,
 * except for {@link #stop}.
 */
public final class RecordPoller implements AutoCloseable {
    private static final long REFRESH_MS = 2_000;
    static final long POLL_MS = 100;
    static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

    /**
     * Time for the first offset lookup and fetch. It does not count as idle, so a short time-out still gets records.
     */
    static final long START_ALLOWANCE_MS = 1_000;

    /** The same for joining a group, which may have to wait for {@code __consumer_offsets} to be created. */
    static final long JOIN_ALLOWANCE_MS = 10_000;

    private final Consumer<byte[], byte[]> consumer;
    private final Admin admin;
    private final boolean isInGroup;
    private final Rebalances rebalances = new Rebalances();
    private Set<TopicPartition> wanted = Set.of();
    private Supplier<CompletableFuture<Set<TopicPartition>>> lookUp = () -> completedFuture(wanted);
    private @Nullable CompletableFuture<Set<TopicPartition>> lookup;
    private long nextLookupMs;
    private long idleSinceMs;
    private volatile boolean isStopped;

    /** Takes over both clients, and closes them. */
    RecordPoller(Consumer<byte[], byte[]> consumer, Admin admin, boolean isInGroup) {
        this.consumer = consumer;
        this.admin = admin;
        this.isInGroup = isInGroup;
    }

    /** Reads the partitions {@code first}, and then whichever {@code later} returns at each refresh. */
    void follow(Set<TopicPartition> first, Supplier<CompletableFuture<Set<TopicPartition>>> later) {
        lookUp = later;
        nextLookupMs = nowMs() + REFRESH_MS;
        read(first);
        idleSinceMs = nowMs() + (isInGroup && !first.isEmpty() ? JOIN_ALLOWANCE_MS : START_ALLOWANCE_MS);
    }

    /** Returns at least one record; or null if none comes for this long, or after {@link #stop}. */
    public @Nullable ConsumerRecords<byte[], byte[]> next(long timeoutMs) {
        idleSinceMs = Math.max(idleSinceMs, nowMs());
        while (!isStopped) {
            refresh();
            if (wanted.isEmpty()) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(POLL_MS));
            } else {
                ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(POLL_MS));
                if (!records.isEmpty()) {
                    idleSinceMs = nowMs();
                    return records;
                }
            }
            if (nowMs() - idleSinceMs >= timeoutMs) {
                break;
            }
        }
        return null;
    }

    /** The total time spent waiting for the group to assign partitions. */
    public long rebalanceMs() {
        return rebalances.totalMs;
    }

    void stop() {
        isStopped = true;
    }

    boolean isStopped() {
        return isStopped;
    }

    Consumer<byte[], byte[]> consumer() {
        return consumer;
    }

    @Override
    public void close() {
        try (admin) {
            consumer.close(CLOSE_TIMEOUT);
        }
    }

    /** Checks for changed partitions without blocking. Keeps the current ones if the cluster does not answer. */
    private void refresh() {
        if (lookup == null && nowMs() >= nextLookupMs) {
            lookup = lookUp.get();
        }
        if (lookup == null || !lookup.isDone()) {
            return;
        }
        Set<TopicPartition> before = wanted;
        Set<TopicPartition> present = lookup.exceptionally(failure -> before).join();
        lookup = null;
        nextLookupMs = nowMs() + REFRESH_MS;
        if (!present.equals(before)) {
            read(present);
            List<TopicPartition> added =
                    present.stream().filter(each -> !before.contains(each)).toList();
            if (!isInGroup && !added.isEmpty()) {
                // All records of a new partition were written after this consumer started.
                consumer.seekToBeginning(added);
            }
        }
    }

    private void read(Set<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            consumer.unsubscribe();
        } else if (isInGroup) {
            rebalances.begin();
            consumer.subscribe(partitions.stream().map(TopicPartition::topic).toList(), rebalances);
        } else {
            consumer.assign(partitions);
        }
        wanted = partitions;
    }

    static long nowMs() {
        return NANOSECONDS.toMillis(System.nanoTime());
    }

    private final class Rebalances implements RebalanceListener {
        private @Nullable Long sinceMs;
        private long totalMs;

        /** Only a member without partitions waits for a rebalance; others keep reading. */
        void begin() {
            if (wanted.isEmpty()) {
                sinceMs = nowMs();
            }
        }

        @Override
        public void onPartitionsAssigned(Set<TopicPartition> partitions) {
            totalMs += sinceMs == null ? 0 : nowMs() - sinceMs;
            sinceMs = null;
            idleSinceMs = nowMs() + START_ALLOWANCE_MS;
        }

        @Override
        public void onPartitionsLost(Set<TopicPartition> partitions) {
            sinceMs = nowMs();
        }
    }
}
