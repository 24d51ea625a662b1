package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Futures;
import io.millrace.client.internal.LinkSettings;
import io.millrace.client.internal.Settings;
import io.millrace.client.serialization.Deserializer;
import io.millrace.v1.Boundary;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads records, as a member of a group or from partitions of its own choice. For one thread at a time, except for
 * {@link #wakeup}.
 *
 * <pre>{@code
 * try (var consumer = Consumer.builder(Serde.strings(), Serde.strings())
 *         .bootstrapServers("localhost:9092").groupId("billing").build()) {
 *     consumer.subscribe(List.of("orders"));
 *     while (true) {
 *         consumer.poll(Duration.ofSeconds(1)).forEach(record -> bill(record.value()));
 *     }
 * }
 * }</pre>
 *
 * Methods that ask the cluster block for up to {@code default.api.timeout.ms}, and throw {@link MillraceException}.
 */
public final class Consumer<K, V> implements AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final SoleUser user = new SoleUser();
    private final Doorbell doorbell = new Doorbell();
    private final AtomicBoolean isWoken = new AtomicBoolean();
    private final ConsumerSettings settings;
    private final ClusterLink link;
    private final Cursors cursors;
    private final Lookups lookups;
    private final Committer committer;
    private final Subscription subscription;
    private final Positions positions;
    private final Fetcher fetcher;
    private final RecordReader<K, V> reader;

    Consumer(
            LinkSettings linkSettings,
            ConsumerSettings settings,
            Deserializer<K> keys,
            Deserializer<V> values,
            List<ConsumerInterceptor<K, V>> interceptors) {
        this.settings = settings;
        link = new ClusterLink(linkSettings);
        cursors = new Cursors(link);
        lookups = new Lookups(link, settings);
        committer = new Committer(link, interceptors);
        subscription = new Subscription(link, settings, cursors, committer, doorbell);
        positions = new Positions(link, settings, cursors, lookups, committer, doorbell);
        fetcher = new Fetcher(settings, cursors, new Routes(link, settings, cursors, doorbell));
        reader = new RecordReader<>(settings, keys, values, interceptors);
        link.onView(doorbell::ring);
    }

    public static <K, V> ConsumerBuilder<K, V> builder(
            Deserializer<K> keyDeserializer, Deserializer<V> valueDeserializer) {
        return new ConsumerBuilder<>(keyDeserializer, valueDeserializer);
    }

    /** From properties alone, which name the {@code key.deserializer} and {@code value.deserializer}. */
    public static <K, V> Consumer<K, V> fromProperties(Map<?, ?> properties) {
        return new ConsumerBuilder<K, V>(null, null).properties(properties).build();
    }

    /** Shares these topics with the group's other members, from the next poll on. Replaces an earlier subscription. */
    public void subscribe(Collection<String> topics) {
        subscribe(topics, new RebalanceListener() {});
    }

    public void subscribe(Collection<String> topics, RebalanceListener listener) {
        Settings.require(!topics.isEmpty(), "Name at least one topic");
        subscribe(new Membership.Interest(List.copyOf(new TreeSet<>(topics)), ""), listener);
        createIfAllowed(topics.stream());
    }

    /** The same for every topic whose whole name matches, now or later. The broker matches, so the syntax is RE2's. */
    public void subscribe(Pattern pattern) {
        subscribe(pattern, new RebalanceListener() {});
    }

    public void subscribe(Pattern pattern, RebalanceListener listener) {
        Settings.require(!pattern.pattern().isEmpty(), "The pattern is empty");
        Settings.require(
                (pattern.flags() & ~Pattern.CASE_INSENSITIVE) == 0,
                "Of a pattern's flags, only CASE_INSENSITIVE can be used");
        subscribe(
                new Membership.Interest(List.of(), (pattern.flags() == 0 ? "" : "(?i)") + pattern.pattern()), listener);
    }

    /** Reads just these, whatever a group's members do. Those that were assigned before keep their positions. */
    public void assign(Collection<TopicPartition> partitions) {
        user.run(() -> {
            user.requireOutsideListener("assign");
            subscription.assign(Set.copyOf(partitions));
            createIfAllowed(partitions.stream().map(TopicPartition::topic));
        });
    }

    /** Gives up all partitions, subscribed or assigned, and leaves the group. */
    public void unsubscribe() {
        user.run(() -> {
            user.requireOutsideListener("unsubscribe");
            subscription.end(true, link.apiDeadline());
        });
    }

    /** Sorted. */
    public Set<TopicPartition> assignment() {
        return user.get(cursors::partitions);
    }

    /**
     * Returns as soon as there are records, or else when the time is up. Calling it says that what it returned before
     * has been handled, and may be committed automatically.
     *
     * @throws WakeupException after {@link #wakeup}
     * @throws UnreadableRecordException at a record that cannot be deserialized, until a seek skips it
     * @throws LogTruncationException if records that were read have been lost, and {@code auto.offset.reset} is none
     */
    public ConsumerRecords<K, V> poll(Duration timeout) {
        return user.get(() -> {
            user.requireOutsideListener("poll");
            subscription.setPolling(true);
            try {
                return pollFor(NANOSECONDS.convert(timeout));
            } finally {
                subscription.setPolling(false);
            }
        });
    }

    /** Makes the current poll, or else the next, throw {@link WakeupException}. Any thread may call it. */
    public void wakeup() {
        isWoken.set(true);
        doorbell.ring();
    }

    /** Stores the positions of all assigned partitions: everything that has been returned counts as handled. */
    public void commitSync() {
        user.run(() -> Futures.await(commitAsync()));
    }

    /** Fails with UNKNOWN_MEMBER_ID or STALE_MEMBER_EPOCH if the partitions have gone to another member. */
    public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        user.run(() -> Futures.await(commitAsync(offsets)));
    }

    /** Commits take effect in the order of the calls. */
    public CompletableFuture<Void> commitAsync() {
        return user.get(() -> commitAsync(cursors.positions()));
    }

    public CompletableFuture<Void> commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        return user.get(() -> subscription.commit(Map.copyOf(offsets)));
    }

    /** Leaves out partitions that have no commit. */
    public Map<TopicPartition, OffsetAndMetadata> committed(Collection<TopicPartition> partitions) {
        return user.get(() -> {
            subscription.requireGroup();
            return Futures.await(committer.afterPending(() -> lookups.committed(partitions)));
        });
    }

    /** For {@code Producer.sendOffsetsToTransaction}. */
    public GroupMembership groupMembership() {
        return user.get(subscription::identity);
    }

    /** The next offset that a poll would return. */
    public long position(TopicPartition partition) {
        return user.get(() -> positions.await(cursors.get(partition)));
    }

    public void seek(TopicPartition partition, long offset) {
        seek(partition, new OffsetAndMetadata(offset));
    }

    /** With the leader epoch, a truncation is detected even if it happened while nobody was reading. */
    public void seek(TopicPartition partition, OffsetAndMetadata position) {
        user.run(() -> cursors.moveTo(cursors.get(partition), position));
    }

    /** Like the two below, it is looked up by the next poll or {@link #position}. No partitions stands for all. */
    public void seekToBeginning(Collection<TopicPartition> partitions) {
        seek(partitions, Origin.Fixed.EARLIEST);
    }

    public void seekToEnd(Collection<TopicPartition> partitions) {
        seek(partitions, Origin.Fixed.LATEST);
    }

    /** To the first record from this time on, or to the end if there is none. */
    public void seekToTime(Collection<TopicPartition> partitions, Instant time) {
        seek(partitions, new Origin.Time(time.toEpochMilli()));
    }

    /** Polls return nothing of these until they are resumed or assigned anew. The member stays in its group. */
    public void pause(Collection<TopicPartition> partitions) {
        user.run(() -> cursorsOf(partitions).forEach(cursor -> cursors.setPaused(cursor, true)));
    }

    public void resume(Collection<TopicPartition> partitions) {
        user.run(() -> cursorsOf(partitions).forEach(cursor -> cursors.setPaused(cursor, false)));
    }

    public Set<TopicPartition> paused() {
        return user.get(() -> cursors.all().stream()
                .filter(cursor -> cursor.isPaused)
                .map(cursor -> cursor.partition)
                .collect(Collectors.toUnmodifiableSet()));
    }

    /** Fails with UNKNOWN_TOPIC_OR_PARTITION if the topic is missing, and may not be created. */
    public List<TopicPartition> partitionsOf(String topic) {
        return user.get(() -> IntStream.range(0, Futures.await(lookups.partitionCount(topic)))
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList());
    }

    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
        return boundaries(partitions, Boundary.BOUNDARY_EARLIEST);
    }

    /** With {@code read_committed}, a partition ends where its oldest open transaction starts. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return boundaries(partitions, Boundary.BOUNDARY_LATEST);
    }

    /** Each partition's first record from this time on. Leaves out those that have none. */
    public Map<TopicPartition, OffsetAndTimestamp> offsetsForTime(Collection<TopicPartition> partitions, Instant time) {
        return user.get(() -> Futures.await(
                Futures.forEach(partitions, partition -> lookups.firstFrom(partition, time.toEpochMilli()))));
    }

    /** Commits if that is automatic, and leaves the group, within 30 s. */
    @Override
    public void close() {
        close(CLOSE_TIMEOUT);
    }

    public void close(Duration timeout) {
        user.close(() -> {
            try (link) {
                subscription.end(false, Deadline.after(MILLISECONDS.convert(timeout), MILLISECONDS));
            }
        });
    }

    private ConsumerRecords<K, V> pollFor(long timeoutNs) {
        long startNs = System.nanoTime();
        while (true) {
            long untilCommitNs = advance();
            ConsumerRecords<K, V> records = reader.read(cursors);
            if (!records.nextOffsets().isEmpty()) {
                return records;
            }
            cursors.throwFirstFault();
            long leftNs = timeoutNs - (System.nanoTime() - startNs);
            if (leftNs <= 0) {
                return records;
            }
            if (!fetcher.hasWork()) {
                doorbell.await(Math.min(leftNs, untilCommitNs));
            }
        }
    }

    /** All that a poll does before it reads. Whatever throws here, no position has moved. */
    private long advance() {
        if (isWoken.getAndSet(false)) {
            throw new WakeupException();
        }
        if (Thread.currentThread().isInterrupted()) {
            throw Futures.interrupted(new InterruptedException());
        }
        MillraceException unreachable = link.bootstrapFailure();
        if (unreachable != null) {
            throw unreachable;
        }
        long untilCommitNs = subscription.update();
        fetcher.receive();
        positions.update();
        fetcher.route();
        cursors.throwFirstFault();
        return untilCommitNs;
    }

    private void subscribe(Membership.Interest interest, RebalanceListener listener) {
        user.run(() -> {
            user.requireOutsideListener("subscribe");
            subscription.subscribe(interest, listener);
        });
    }

    /** Nothing waits for this: a topic that stays missing is read once somebody makes it. */
    private void createIfAllowed(Stream<String> topics) {
        if (settings.mayCreateTopics()) {
            topics.distinct().forEach(lookups::partitionCount);
        }
    }

    private void seek(Collection<TopicPartition> partitions, Origin origin) {
        user.run(() -> cursorsOf(partitions.isEmpty() ? cursors.partitions() : partitions)
                .forEach(cursor -> cursors.moveTo(cursor, origin)));
    }

    /** All are checked before any is changed. */
    private List<Cursor> cursorsOf(Collection<TopicPartition> partitions) {
        return partitions.stream().map(cursors::get).toList();
    }

    private Map<TopicPartition, Long> boundaries(Collection<TopicPartition> partitions, Boundary boundary) {
        return user.get(() -> Futures.await(Futures.forEach(
                partitions, partition -> lookups.boundary(partition, boundary).thenApply(Optional::of))));
    }
}
