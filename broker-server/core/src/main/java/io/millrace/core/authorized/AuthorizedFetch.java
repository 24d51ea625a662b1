package io.millrace.core.authorized;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchResult;
import io.millrace.core.fetch.FetchSubscription;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.Caller;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The Fetch requests of one connection, one after another. It reads only the topics that the caller may read. Use it on the
 * connection's loop. Cancelling a read closes it.
 */
public final class AuthorizedFetch implements AutoCloseable {
    /** A partition, as the request names it. */
    public record PartitionRef(TopicRef topic, int index) {}

    /** The other components are those of {@link FetchPosition}. */
    public record Target(PartitionRef key, int leaderEpoch, long offset, int lastFetchedEpoch, int maxBytes) {}

    public record Result(PartitionRef key, Outcome<FetchedRecords> outcome) {}

    private static final Outcome<Topic> NOT_A_BROKER =
            Outcome.refused(ErrorCode.TOPIC_AUTHORIZATION_FAILED, "Only a broker can fetch as a replica.");

    private final MetadataCache metadata;
    private final FetchSubscription subscription;

    // The verdicts since the last readAll. ACLs are part of the image, so they hold for as long as the image and caller
    // do.
    private final Map<TopicRef, Outcome<Topic>> checked = new HashMap<>();
    private final Map<UUID, TopicRef> refs = new HashMap<>();
    private ClusterImage image = ClusterImage.EMPTY;
    private @Nullable Caller caller;
    private boolean hasRefusals;

    AuthorizedFetch(MetadataCache metadata, FetchSubscription subscription) {
        this.metadata = metadata;
        this.subscription = subscription;
    }

    /** About what the partitions that are followed take on the heap. */
    public long heapBytes() {
        return (long) FetchSubscription.HEAP_BYTES_PER_PARTITION * subscription.size();
    }

    /**
     * Gives one result for each target, in order.
     *
     * @param claimsReplica whether the request has a replica id. Followers never send Fetch, so it is served as a
     *     consumer's; but as in Kafka it needs CLUSTER_ACTION
     */
    public CompletableFuture<List<Result>> readAll(
            Permissions permissions, boolean claimsReplica, Collection<Target> targets, FetchLimits limits) {
        checked.clear();
        refs.clear();
        image = metadata.image();
        caller = permissions.caller();
        boolean isAllowed = !claimsReplica || permissions.toActAsBroker().isOk();
        var positions = new ArrayList<FetchPosition>(targets.size());
        var topics = new ArrayList<Outcome<Topic>>(targets.size());
        for (Target target : targets) {
            Outcome<Topic> topic = isAllowed ? check(permissions, target.key().topic()) : NOT_A_BROKER;
            topics.add(topic);
            if (topic.isOk()) {
                positions.add(positionOf(topic.value(), target));
            }
        }
        hasRefusals = positions.size() < targets.size();
        if (hasRefusals) {
            checked.clear(); // The names of unknown topics may be long.
        }
        FetchLimits effective =
                positions.isEmpty() ? new FetchLimits(0, 0, 0, limits.isolation(), limits.source()) : limits;
        return map(subscription.fetchAll(positions, effective), fetched -> {
            Iterator<Outcome<FetchedRecords>> next = fetched.iterator();
            var results = new ArrayList<Result>(topics.size());
            for (Target target : targets) {
                Outcome<Topic> topic = topics.get(results.size());
                results.add(new Result(target.key(), topic.isOk() ? next.next() : topic.refusal()));
            }
            return results;
        });
    }

    /**
     * Goes on from the last read, and gives results only for the partitions that have changed. Returns null, having changed
     * nothing, if it takes {@link #readAll} to tell what the caller may read.
     */
    public @Nullable CompletableFuture<List<Result>> readChanges(
            Permissions permissions, Collection<Target> moved, List<PartitionRef> forgotten, FetchLimits limits) {
        if (hasRefusals
                || metadata.image().version() != image.version()
                || !permissions.caller().equals(caller)) {
            return null;
        }
        for (Target target : moved) {
            if (!checked.containsKey(target.key().topic())) {
                return null;
            }
        }
        for (Target target : moved) {
            subscription.put(
                    positionOf(requireNonNull(checked.get(target.key().topic())).value(), target));
        }
        for (PartitionRef key : forgotten) {
            Outcome<Topic> topic = checked.get(key.topic());
            if (topic != null) {
                subscription.remove(new PartitionId(topic.value().id(), key.index()));
            }
        }
        return map(subscription.fetchChanges(limits), changes -> {
            var results = new ArrayList<Result>(changes.size());
            for (FetchResult change : changes) {
                TopicRef topic = requireNonNull(refs.get(change.partition().topicId()));
                results.add(
                        new Result(new PartitionRef(topic, change.partition().index()), change.outcome()));
            }
            return results;
        });
    }

    @Override
    public void close() {
        subscription.close();
    }

    private Outcome<Topic> check(Permissions permissions, TopicRef ref) {
        Outcome<Topic> topic = checked.get(ref);
        if (topic == null) {
            topic = permissions.findTopic(TopicAction.FETCH, ref, image);
            checked.put(ref, topic);
            if (topic.isOk()) {
                refs.put(topic.value().id(), ref);
            }
        }
        return topic;
    }

    private static FetchPosition positionOf(Topic topic, Target target) {
        return new FetchPosition(
                topic,
                target.key().index(),
                target.leaderEpoch(),
                target.offset(),
                target.lastFetchedEpoch(),
                target.maxBytes());
    }

    /** Like {@code thenApply}, but cancelling the result cancels the read. */
    private static <T> CompletableFuture<List<Result>> map(
            CompletableFuture<T> read, Function<T, List<Result>> mapper) {
        CompletableFuture<List<Result>> results = read.thenApply(mapper);
        results.whenComplete((done, failure) -> {
            if (failure != null) {
                read.cancel(false);
            }
        });
        return results;
    }
}
