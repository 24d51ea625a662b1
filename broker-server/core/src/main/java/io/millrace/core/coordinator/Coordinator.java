package io.millrace.core.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Routes calls to the states of one internal topic, by key. May be called on any thread. */
public final class Coordinator<S extends CoordinatedState> {
    private final InternalTopic definition;
    private final CoordinatorContext context;
    private final Function<Journal, S> states;
    private final Map<Integer, Post<S>> posts = new ConcurrentHashMap<>();
    private ClusterImage lastImage = ClusterImage.EMPTY;

    public Coordinator(InternalTopic definition, CoordinatorContext context, Function<Journal, S> states) {
        this.definition = definition;
        this.context = context;
        this.states = states;
    }

    /** The topic, which is created if this is its first use. */
    public CompletableFuture<Outcome<Topic>> topic() {
        Topic topic = context.image().get().topic(definition.name());
        if (topic != null) {
            return completedFuture(Outcome.ok(topic));
        }
        return context.creator()
                .apply(definition)
                .thenApply(created -> created.isOk()
                        ? created
                        : unavailable(definition.name() + " cannot be created yet: " + created.message()));
    }

    /** The id of the broker that coordinates this key. */
    public CompletableFuture<Outcome<Integer>> locate(String key) {
        return topic().thenApply(found -> found.flatMap(topic -> {
            int index = InternalTopic.partitionFor(key, topic);
            Partition partition = topic.partitions().get(index);
            return partition.hasLeader()
                    ? Outcome.ok(partition.leader())
                    : unavailable(new TopicPartition(topic.name(), index) + " has no leader.");
        }));
    }

    /** Calls from one thread keep their order. */
    public <T> CompletableFuture<Outcome<T>> call(String key, Action<S, T> action) {
        Topic topic = context.image().get().topic(definition.name());
        return topic == null
                ? completedFuture(
                        Outcome.refused(ErrorCode.NOT_COORDINATOR, definition.name() + " does not exist yet."))
                : call(InternalTopic.partitionFor(key, topic), key, action);
    }

    /** Gathers from every partition that this broker leads. It fails if one of them cannot answer. */
    public <T> CompletableFuture<Outcome<List<T>>> collect(Function<S, List<T>> question) {
        CompletableFuture<Outcome<List<T>>> all = completedFuture(Outcome.ok(List.of()));
        for (int index : posts.keySet()) {
            CompletableFuture<Outcome<List<T>>> part =
                    call(index, "", (state, answer) -> answer.accept(Outcome.ok(question.apply(state))));
            all = all.thenCombine(
                    part,
                    (before, next) -> next.error() == ErrorCode.NOT_COORDINATOR
                            ? before
                            : before.flatMap(some -> next.map(more ->
                                    Stream.concat(some.stream(), more.stream()).toList())));
        }
        return all;
    }

    /** Call it on the partition's shard, straight after appending the marker. */
    public void onMarker(TopicPartition name, Marker marker) {
        if (name.topic().equals(definition.name())) {
            post(name.partition()).ifLoaded(state -> state.onMarker(marker));
        }
    }

    /** Call it after the replicas have been given the image, and on the same thread. */
    public void onImage(ClusterImage image, @Nullable MetadataChange change) {
        Topic topic = image.topic(definition.name());
        boolean anyDeleted =
                change == null || change.records().stream().anyMatch(MetadataRecord.TopicDeleted.class::isInstance);
        // ACLs decide which topics a pattern finds.
        boolean topicsChanged = anyDeleted
                || image.partitionCount() != lastImage.partitionCount()
                || !image.access().acls().equals(lastImage.access().acls());
        for (int index = 0; topic != null && index < topic.partitionCount(); index++) {
            Post<S> post = post(index);
            var id = new PartitionId(topic.id(), index);
            if (!Objects.equals(image.partition(id), lastImage.partition(id))) {
                post.execute(post::refresh);
            }
            if (topicsChanged) {
                post.execute(() -> post.ifLoaded(state -> state.onTopicsChanged(anyDeleted)));
            }
        }
        lastImage = image;
    }

    private <T> CompletableFuture<Outcome<T>> call(int index, String owner, Action<S, T> action) {
        var result = new CompletableFuture<Outcome<T>>();
        Post<S> post = post(index);
        post.execute(() -> post.call(owner, action, result));
        return result;
    }

    private Post<S> post(int index) {
        return posts.computeIfAbsent(index, key -> {
            var name = new TopicPartition(definition.name(), index);
            return new Post<>(
                    context.replicas().shardOf(name),
                    name,
                    context.brokerId(),
                    (seat, onEnded) -> new Tenure<>(seat, context, states, onEnded));
        });
    }

    private static <T> Outcome<T> unavailable(String reason) {
        return Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, reason);
    }
}
