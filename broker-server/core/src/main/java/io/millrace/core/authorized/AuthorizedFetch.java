package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One Fetch request. It checks each topic once, and reads only the allowed ones. Use it on the connection's loop. */
public final class AuthorizedFetch {
    private final FetchService fetch;
    private final ClusterImage image;
    private final Permissions permissions;
    private final Outcome<Done> allowed;
    private final Map<TopicRef, Outcome<Topic>> checked = new HashMap<>();
    /** One entry for each partition that was added. */
    private final List<Outcome<Topic>> topics = new ArrayList<>();
    /** One entry for each of those whose topic is allowed and exists. */
    private final List<FetchPosition> positions = new ArrayList<>();

    AuthorizedFetch(FetchService fetch, ClusterImage image, Permissions permissions, Outcome<Done> allowed) {
        this.fetch = fetch;
        this.image = image;
        this.permissions = permissions;
        this.allowed = allowed;
    }

    /** Adds a partition. The other parameters are those of {@link FetchPosition}. */
    public void add(TopicRef ref, int partition, int leaderEpoch, long offset, int lastFetchedEpoch, int maxBytes) {
        Outcome<Topic> topic = checked.computeIfAbsent(
                ref, key -> allowed.isOk() ? permissions.findTopic(TopicAction.FETCH, key, image) : allowed.refusal());
        topics.add(topic);
        if (topic.isOk()) {
            positions.add(new FetchPosition(topic.value(), partition, leaderEpoch, offset, lastFetchedEpoch, maxBytes));
        }
    }

    /** Gives one result for each partition, in the order of {@link #add}. Cancelling, on the loop, ends the wait. */
    public CompletableFuture<List<Outcome<FetchedRecords>>> read(FetchLimits limits, Loop loop) {
        if (positions.isEmpty()) {
            return completedFuture(withRefusals(List.of()));
        }
        CompletableFuture<List<Outcome<FetchedRecords>>> fetched = fetch.fetch(positions, limits, loop);
        if (positions.size() == topics.size()) {
            return fetched;
        }
        CompletableFuture<List<Outcome<FetchedRecords>>> all = fetched.thenApply(this::withRefusals);
        all.whenComplete((results, failure) -> fetched.cancel(false));
        return all;
    }

    private List<Outcome<FetchedRecords>> withRefusals(List<Outcome<FetchedRecords>> fetched) {
        Iterator<Outcome<FetchedRecords>> next = fetched.iterator();
        var results = new ArrayList<Outcome<FetchedRecords>>(topics.size());
        for (Outcome<Topic> topic : topics) {
            results.add(topic.isOk() ? next.next() : topic.refusal());
        }
        return results;
    }
}
