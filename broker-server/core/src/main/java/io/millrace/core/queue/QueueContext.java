package io.millrace.core.queue;

import com.google.protobuf.Message;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.routing.v1.RoutedRecords;
import io.millrace.core.stats.ClientStats;
import io.millrace.metadata.features.FeatureGate;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What the calls on queues use. */
public record QueueContext(
        MetadataCache metadata,
        ConfigCache configs,
        QueueCoordinatorRpcs coordinator,
        RequestRouter router,
        PeerNetwork peers,
        LeaderRouter leaders,
        TopicResolver topics,
        RoutedRecords records,
        RequestScheduler scheduler,
        ClientStats clients,
        Supplier<UUID> newIds) {

    /** Until an upgrade is finalized, another broker may not know the requests of queues. */
    void demandFeature() {
        RefusedException.demand(FeatureGate.SHARE_GROUPS.check(metadata.image().features()));
    }

    /** Makes one attempt, which ends early if the broker is fenced. */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> ask(
            CallScope scope, int brokerId, PeerRequest<Q, R> request) {
        boolean wasActive = metadata.image().isActive(brokerId);
        return peers.call(
                scope, brokerId, request, () -> !wasActive || metadata.image().isActive(brokerId));
    }
}
