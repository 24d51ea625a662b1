package io.millrace.core.routing;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchResult;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchSubscription;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that one stream reads on this broker. A partition stays watched from poll to poll until it has a result,
 * so a poll costs in proportion to what is new. Use it on the call's loop, for one poll at a time.
 */
final class LocalSubscription {
    private final CallScope call;
    private final FetchService fetch;
    private final LeadershipCheck leadership;
    private final ReadLimits streamLimits;
    private final Map<PartitionId, FetchPosition> positions = new HashMap<>();

    /** These leave the subscription at the next poll, unless that poll names them. */
    private final Set<PartitionId> leaving = new LinkedHashSet<>();

    private @Nullable FetchSubscription subscription;

    LocalSubscription(CallScope call, FetchService fetch, LeadershipCheck leadership, ReadLimits streamLimits) {
        this.call = call;
        this.fetch = fetch;
        this.leadership = leadership;
        this.streamLimits = streamLimits;
        call.onEnd(this::clear);
    }

    /** An open poll may still give a result for the partition. */
    void remove(PartitionId partition) {
        leaving.add(partition);
    }

    /** Stops watching all partitions. An open poll never completes. */
    void clear() {
        if (subscription != null) {
            subscription.close();
            subscription = null;
        }
        positions.clear();
        leaving.clear();
    }

    /**
     * Waits for news of the added partitions, and of those from earlier polls that have had no result. Completes once the
     * charge has room to copy the batches. The caller closes the result.
     *
     * @param image has every added partition
     */
    CompletableFuture<LeasedReads> poll(
            ClusterImage image,
            List<ReadPosition> added,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        if (subscription == null) {
            subscription = fetch.subscribe(call.loop());
        }
        for (ReadPosition each : added) {
            FetchPosition position =
                    each.in(requireNonNull(image.topic(each.partition().topicId())), streamLimits);
            leaving.remove(each.partition());
            positions.put(each.partition(), position);
            subscription.put(position);
        }
        for (PartitionId partition : leaving) {
            positions.remove(partition);
            subscription.remove(partition);
        }
        leaving.clear();
        return subscription.fetchChanges(limits.waiting(maxWaitMs)).thenCompose(changes -> lease(changes, charge));
    }

    private CompletableFuture<LeasedReads> lease(List<FetchResult> changes, ClientMemory.Charge charge) {
        var partitions = new ArrayList<PartitionId>(changes.size());
        var asked = new ArrayList<FetchPosition>(changes.size());
        var results = new ArrayList<Outcome<FetchedRecords>>(changes.size());
        for (FetchResult change : changes) {
            partitions.add(change.partition());
            asked.add(requireNonNull(positions.get(change.partition())));
            results.add(change.outcome());
        }
        leaving.addAll(partitions);
        return leadership
                .confirm(call, asked, results)
                .thenCompose(leased -> LocalLeader.read(call, leased, charge))
                .thenApply(reads -> new LeasedReads(partitions, reads, results))
                .whenComplete((reads, failure) -> {
                    if (failure != null) {
                        FetchedRecords.close(results);
                    }
                });
    }
}
