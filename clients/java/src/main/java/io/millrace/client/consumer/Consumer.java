package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.CommonClientSettings;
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

    private final SingleThreadGuard guard = new SingleThreadGuard();
    private final PollSignal pollSignal = new PollSignal();

    private final ConsumerSettings settings;
    private final ClusterClient link;
    private final SubscriptionState assignment;
    private final OffsetFetcher offsetFetcher;
    private final OffsetCommitter committer;
    private final ConsumerCoordinator coordinator;
    private final PositionResolver positions;
    private final Fetcher fetcher;
    private final FetchCollector<K, V> reader;

    Consumer(
            CommonClientSettings commonClientSettings,
            ConsumerSettings settings,
            Deserializer<K> keys,
            Deserializer<V> values,
            List<ConsumerInterceptor<K, V>> interceptors) {
        this.settings = settings;
        link = new ClusterClient(commonClientSettings);
        assignment = new SubscriptionState(link);
        offsetFetcher = new OffsetFetcher(link, settings);
        committer = new OffsetCommitter(link, interceptors);
        coordinator = new ConsumerCoordinator(link, settings, assignment, committer, pollSignal);
        positions = new PositionResolver(link, settings, assignment, offsetFetcher, committer, pollSignal);
        fetcher = new Fetcher(settings, assignment, new FetchRouter(link, settings, assignment, pollSignal));
        reader = new FetchCollector<>(settings, keys, values, interceptors);
        link.onMetadata(pollSignal::signal);
    }

    public static <K, V> ConsumerBuilder<K, V> builder(
            Deserializer<K> keyDeserializer, Deserializer<V> valueDeserializer) {
        return new ConsumerBuilder<>(keyDeserializer, valueDeserializer);
    }

    /** From properties alone, which name the {@code key.deserializer} and {@code value.deserializer}. */
    public static <K, V> Consumer<K, V> fromProperties(Map<?, ?> properties) {
        return new ConsumerBuilder<K, V>(null, null).properties(properties).build();
    }

    /** Joins the group for these topics, from the next poll on. Replaces an earlier subscription. */
    public void subscribe(Collection<String> topics) {
        subscribe(topics, new RebalanceListener() {});
    }

    public void subscribe(Collection<String> topics, RebalanceListener listener) {
        ClientProperties.require(!topics.isEmpty(), "Name at least one topic");
        subscribe(new MembershipManager.SubscribedTopics(List.copyOf(new TreeSet<>(topics)), ""), listener);
        createIfAllowed(topics.stream());
    }

    /** The same for every topic whose whole name matches, now or later. The broker matches, so the syntax is RE2's. */
    public void subscribe(Pattern pattern) {
        subscribe(pattern, new RebalanceListener() {});
    }

    public void subscribe(Pattern pattern, RebalanceListener listener) {
        ClientProperties.require(!pattern.pattern().isEmpty(), "The pattern is empty");
        ClientProperties.require(
                (pattern.flags() & ~Pattern.CASE_INSENSITIVE) == 0,
                "Of a pattern's flags, only CASE_INSENSITIVE can be used");
        subscribe(
                new MembershipManager.SubscribedTopics(
                        List.of(), (pattern.flags() == 0 ? "" : "(?i)") + pattern.pattern()),
                listener);
    }

    /**
     * Reads exactly these partitions, without group membership. Those that were already assigned keep their positions.
     */
    public void assign(Collection<TopicPartition> partitions) {
        guard.run(() -> {
            guard.requireOutsideListener("assign");
            coordinator.assign(Set.copyOf(partitions));
            createIfAllowed(partitions.stream().map(TopicPartition::topic));
        });
    }

    /** Gives up all partitions, subscribed or assigned, and leaves the group. */
    public void unsubscribe() {
        guard.run(() -> {
            guard.requireOutsideListener("unsubscribe");
            coordinator.end(true, link.apiDeadline());
        });
    }

    /** Sorted. */
    public Set<TopicPartition> assignment() {
        return guard.get(assignment::partitions);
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
        return guard.get(() -> {
            guard.requireOutsideListener("poll");
            coordinator.setPolling(true);
            try {
                return pollFor(NANOSECONDS.convert(timeout));
            } finally {
                coordinator.setPolling(false);
            }
        });
    }

    /** Makes the current poll, or else the next, throw {@link WakeupException}. Any thread may call it. */
    public void wakeup() {
        pollSignal.wakeup();
    }

    /** Commits the positions of all assigned partitions: every record that a poll has returned counts as handled. */
    public void commitSync() {
        guard.run(() -> ClientFutures.await(commitAsync()));
    }

    /** Fails with UNKNOWN_MEMBER_ID or STALE_MEMBER_EPOCH if the partitions have gone to another member. */
    public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        guard.run(() -> ClientFutures.await(commitAsync(offsets)));
    }

    /** Commits take effect in the order of the calls. */
    public CompletableFuture<Void> commitAsync() {
        return guard.get(() -> commitAsync(assignment.positions()));
    }

    public CompletableFuture<Void> commitAsync(Map<TopicPartition, OffsetAndMetadata> offsets) {
        return guard.get(() -> coordinator.commit(Map.copyOf(offsets)));
    }

    /** Leaves out partitions that have no commit. */
    public Map<TopicPartition, OffsetAndMetadata> committed(Collection<TopicPartition> partitions) {
        return guard.get(() -> {
            coordinator.requireGroup();
            return ClientFutures.await(committer.afterPending(() -> offsetFetcher.committed(partitions)));
        });
    }

    /** For {@code Producer.sendOffsetsToTransaction}. */
    public GroupMembership groupMembership() {
        return guard.get(coordinator::identity);
    }

    /** The next offset that a poll would return. */
    public long position(TopicPartition partition) {
        return guard.get(() -> positions.await(assignment.get(partition)));
    }

    public void seek(TopicPartition partition, long offset) {
        seek(partition, new OffsetAndMetadata(offset));
    }

    /** With the leader epoch, a truncation is detected even if it happened while nobody was reading. */
    public void seek(TopicPartition partition, OffsetAndMetadata position) {
        guard.run(() -> assignment.seek(assignment.get(partition), position));
    }

    /** The offset is looked up by the next poll or {@link #position}. An empty collection stands for all partitions. */
    public void seekToBeginning(Collection<TopicPartition> partitions) {
        seek(partitions, ResetStrategy.Fixed.EARLIEST);
    }

    public void seekToEnd(Collection<TopicPartition> partitions) {
        seek(partitions, ResetStrategy.Fixed.LATEST);
    }

    /** To the first record from this time on, or to the end if there is none. */
    public void seekToTime(Collection<TopicPartition> partitions, Instant time) {
        seek(partitions, new ResetStrategy.Time(time.toEpochMilli()));
    }

    /**
     * Polls return no records of these partitions until they are resumed or reassigned. The member stays in its group.
     */
    public void pause(Collection<TopicPartition> partitions) {
        guard.run(() -> assignedPartitions(partitions).forEach(assigned -> assignment.setPaused(assigned, true)));
    }

    public void resume(Collection<TopicPartition> partitions) {
        guard.run(() -> assignedPartitions(partitions).forEach(assigned -> assignment.setPaused(assigned, false)));
    }

    public Set<TopicPartition> paused() {
        return guard.get(() -> assignment.all().stream()
                .filter(assigned -> assigned.isPaused)
                .map(assigned -> assigned.partition)
                .collect(Collectors.toUnmodifiableSet()));
    }

    /** Fails with UNKNOWN_TOPIC_OR_PARTITION if the topic is missing, and may not be created. */
    public List<TopicPartition> partitionsOf(String topic) {
        return guard.get(() -> IntStream.range(0, ClientFutures.await(offsetFetcher.partitionCount(topic)))
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList());
    }

    public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
        return boundaries(partitions, Boundary.BOUNDARY_EARLIEST);
    }

    /** With {@code read_committed}, these are the last stable offsets. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return boundaries(partitions, Boundary.BOUNDARY_LATEST);
    }

    /** Each partition's first record from this time on. Leaves out those that have none. */
    public Map<TopicPartition, OffsetAndTimestamp> offsetsForTime(Collection<TopicPartition> partitions, Instant time) {
        return guard.get(() -> ClientFutures.await(ClientFutures.forEach(
                partitions, partition -> offsetFetcher.firstFrom(partition, time.toEpochMilli()))));
    }

    /** Commits if that is automatic, and leaves the group, within 30 s. */
    @Override
    public void close() {
        close(CLOSE_TIMEOUT);
    }

    public void close(Duration timeout) {
        guard.close(() -> {
            try (link) {
                coordinator.end(false, Deadline.after(MILLISECONDS.convert(timeout), MILLISECONDS));
            }
        });
    }

    private ConsumerRecords<K, V> pollFor(long timeoutNs) {
        long startNs = System.nanoTime();
        while (true) {
            long untilCommitNs = advance();
            ConsumerRecords<K, V> records = reader.read(assignment);
            if (!records.nextOffsets().isEmpty()) {
                return records;
            }
            assignment.throwFirstError();
            long leftNs = timeoutNs - (System.nanoTime() - startNs);
            if (leftNs <= 0) {
                return records;
            }
            if (!fetcher.hasWork()) {
                pollSignal.await(Math.min(leftNs, untilCommitNs));
            }
        }
    }

    /**
     * The part of a poll before it collects records, so no position has moved if it throws. Returns the nanoseconds
     * until the next automatic commit.
     */
    private long advance() {
        pollSignal.throwIfPollMustEnd(link);
        long untilCommitNs = coordinator.update();
        fetcher.receive();
        positions.update();
        fetcher.route();
        assignment.throwFirstError();
        return untilCommitNs;
    }

    private void subscribe(MembershipManager.SubscribedTopics subscribedTopics, RebalanceListener listener) {
        guard.run(() -> {
            guard.requireOutsideListener("subscribe");
            coordinator.subscribe(subscribedTopics, listener);
        });
    }

    /** Does not wait for the creation: a topic that stays missing is read once it exists. */
    private void createIfAllowed(Stream<String> topics) {
        if (settings.mayCreateTopics()) {
            topics.distinct().forEach(offsetFetcher::partitionCount);
        }
    }

    private void seek(Collection<TopicPartition> partitions, ResetStrategy resetStrategy) {
        guard.run(() -> assignedPartitions(partitions.isEmpty() ? assignment.partitions() : partitions)
                .forEach(assigned -> assignment.seek(assigned, resetStrategy)));
    }

    /** Throws if any partition is not assigned, before the caller has changed any. */
    private List<AssignedPartition> assignedPartitions(Collection<TopicPartition> partitions) {
        return partitions.stream().map(assignment::get).toList();
    }

    private Map<TopicPartition, Long> boundaries(Collection<TopicPartition> partitions, Boundary boundary) {
        return guard.get(() -> ClientFutures.await(ClientFutures.forEach(
                partitions,
                partition -> offsetFetcher.boundary(partition, boundary).thenApply(Optional::of))));
    }
}
