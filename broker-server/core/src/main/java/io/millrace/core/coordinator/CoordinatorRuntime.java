package io.millrace.core.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Routes operations, by group id or transactional id, to the {@link CoordinatorState} of the right partition of one
 * internal topic. May be called on any thread.
 */
public final class CoordinatorRuntime<S extends CoordinatorState> {
    private static final int MAX_WAITING_LISTINGS = 256;

    /** A longer list is passed to its caller on the I/O pool, since building the response takes a while. */
    private static final int MAX_ITEMS_ON_SHARD = 1000;

    private final InternalTopic definition;
    private final CoordinatorContext context;
    private final CoordinatorMemory memory;
    private final BiFunction<CoordinatorLog, LeaderHandle, S> newState;
    private final Map<Integer, CoordinatorPartition<S>> partitions = new ConcurrentHashMap<>();
    private final ConcurrencyLimit listings = new ConcurrencyLimit(1);
    private ClusterImage lastImage = ClusterImage.EMPTY;

    public CoordinatorRuntime(
            InternalTopic definition,
            CoordinatorContext context,
            CoordinatorMemory memory,
            BiFunction<CoordinatorLog, LeaderHandle, S> newState) {
        this.memory = memory;
        this.definition = definition;
        this.context = context;
        this.newState = newState;
    }

    /** The internal topic, which is created on first use. */
    public CompletableFuture<Outcome<Topic>> topic() {
        Topic topic = context.image().get().topic(definition.name());
        if (topic != null) {
            return completedFuture(Outcome.ok(topic));
        }
        return context.createTopic()
                .apply(definition)
                .thenApply(created -> created.isOk()
                        ? created
                        : unavailable(definition.name() + " cannot be created yet: " + created.message()));
    }

    /** The id of the broker that coordinates this key. */
    public CompletableFuture<Outcome<Integer>> findCoordinator(String key) {
        return topic().thenApply(found -> found.flatMap(topic -> {
            int index = InternalTopic.partitionFor(key, topic);
            Partition partition = topic.partitions().get(index);
            return partition.hasLeader()
                    ? Outcome.ok(partition.leader())
                    : unavailable(new TopicPartition(topic.name(), index) + " has no leader.");
        }));
    }

    /** Runs the operation on the key's partition. Calls from one thread keep their order. */
    public <T> CompletableFuture<Outcome<T>> call(String key, ShardOperation<S, T> operation) {
        Topic topic = context.image().get().topic(definition.name());
        return topic == null
                ? completedFuture(
                        Outcome.refused(ErrorCode.NOT_COORDINATOR, definition.name() + " does not exist yet."))
                : call(InternalTopic.partitionFor(key, topic), key, operation);
    }

    /** Like {@link #call}, for an operation whose cost grows with the state. {@code RequestScheduler} may delay it. */
    public <T> CompletableFuture<Outcome<T>> query(String key, ShardOperation<S, T> operation) {
        Topic topic = context.image().get().topic(definition.name());
        return topic == null ? call(key, operation) : query(InternalTopic.partitionFor(key, topic), key, operation);
    }

    /**
     * Reads from every partition that this broker leads, and fails if any is unavailable. To bound memory, listings run
     * one at a time, and the next starts only once the caller has consumed this one.
     */
    public <T> CompletableFuture<Outcome<List<T>>> collect(Function<S, List<T>> read) {
        return collect(read, null);
    }

    /** {@code filter} runs on the I/O pool. */
    public <T> CompletableFuture<Outcome<List<T>>> collect(
            Function<S, List<T>> read, @Nullable Function<List<T>, Outcome<List<T>>> filter) {
        if (listings.waitingCount() >= MAX_WAITING_LISTINGS) {
            return completedFuture(
                    Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, "Too many list requests are waiting."));
        }
        return listings.submit(() -> gather(List.copyOf(partitions.keySet()).iterator(), read, new ArrayList<>())
                .thenCompose(found -> filter == null && found.orElse(List.of()).size() <= MAX_ITEMS_ON_SHARD
                        ? completedFuture(found)
                        : context.scheduler()
                                .offload(new Object(), checkpoint -> filter == null ? found : found.flatMap(filter))));
    }

    /** Runs the operation on a partition of the internal topic. */
    public <T> CompletableFuture<Outcome<T>> callPartition(int index, ShardOperation<S, T> operation) {
        return call(index, "", operation);
    }

    InternalTopic definition() {
        return definition;
    }

    CoordinatorMemory memory() {
        return memory;
    }

    private <T> CompletableFuture<Outcome<List<T>>> gather(
            Iterator<Integer> indexes, Function<S, List<T>> read, List<T> found) {
        if (!indexes.hasNext()) {
            return completedFuture(Outcome.ok(found));
        }
        return this.<List<T>>query(indexes.next(), "", (state, answer) -> answer.accept(Outcome.ok(read.apply(state))))
                .thenCompose(part -> {
                    if (!part.isOk() && part.error() != ErrorCode.NOT_COORDINATOR) {
                        return completedFuture(part);
                    }
                    found.addAll(part.orElse(List.of()));
                    return gather(indexes, read, found);
                });
    }

    private <T> CompletableFuture<Outcome<T>> query(int index, String owner, ShardOperation<S, T> operation) {
        var result = new CompletableFuture<Outcome<T>>();
        CoordinatorPartition<S> coordinatorPartition = coordinatorPartition(index);
        coordinatorPartition.execute(() -> context.scheduler()
                .whenShardHasTime(
                        coordinatorPartition.loop(), () -> coordinatorPartition.call(owner, operation, result)));
        return result;
    }

    /** Call it on the partition's shard, straight after appending the marker. */
    void onMarker(int index, Marker marker) {
        coordinatorPartition(index).ifLoaded(state -> state.onMarker(marker));
    }

    /** Call it after the replicas have been given the image, and on the same thread. */
    void onImage(ClusterImage image, @Nullable MetadataChange change) {
        Topic topic = image.topic(definition.name());
        boolean anyDeleted =
                change == null || change.records().stream().anyMatch(MetadataRecord.TopicDeleted.class::isInstance);
        // ACLs decide which topics a regex subscription matches.
        boolean topicsChanged = anyDeleted
                || image.partitionCount() != lastImage.partitionCount()
                || !image.access().acls().equals(lastImage.access().acls());
        if (topic != null) {
            memory.onPartitionsChanged(topic, context.brokerId());
        }
        for (int index = 0; topic != null && index < topic.partitionCount(); index++) {
            // A partition gets its shard when this broker gets a replica. Until then, or after that replica, nothing is
            // loaded.
            if (!coordinatorPartition(index)
                    .isOn(context.replicas().shardOf(new TopicPartition(topic.name(), index)))) {
                partitions.remove(index);
            }
            CoordinatorPartition<S> coordinatorPartition = coordinatorPartition(index);
            var id = new PartitionId(topic.id(), index);
            if (!Objects.equals(image.partition(id), lastImage.partition(id))) {
                coordinatorPartition.execute(coordinatorPartition::refresh);
            }
            if (topicsChanged) {
                coordinatorPartition.execute(
                        () -> coordinatorPartition.ifLoaded(state -> state.onTopicsChanged(anyDeleted)));
            }
        }
        lastImage = image;
    }

    private <T> CompletableFuture<Outcome<T>> call(int index, String owner, ShardOperation<S, T> operation) {
        var result = new CompletableFuture<Outcome<T>>();
        CoordinatorPartition<S> coordinatorPartition = coordinatorPartition(index);
        coordinatorPartition.execute(() -> coordinatorPartition.call(owner, operation, result));
        return result;
    }

    private CoordinatorPartition<S> coordinatorPartition(int index) {
        return partitions.computeIfAbsent(index, key -> {
            var name = new TopicPartition(definition.name(), index);
            return new CoordinatorPartition<>(
                    context.replicas().shardOf(name),
                    name,
                    context.brokerId(),
                    (handle, onEnded) -> new LoadedCoordinator<>(handle, context, memory, newState, onEnded));
        });
    }

    private static <T> Outcome<T> unavailable(String reason) {
        return Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, reason);
    }
}
