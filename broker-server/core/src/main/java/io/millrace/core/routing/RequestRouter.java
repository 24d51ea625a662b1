package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerLeadership;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Takes requests that are safe to repeat to the broker that can answer them, and follows it through elections. */
public final class RequestRouter {
    /** Finds the broker that a request belongs to just now. */
    public interface Route {
        CompletableFuture<Outcome<Integer>> brokerId();
    }

    private final MetadataCache metadata;
    private final PeerNetwork peers;

    public RequestRouter(MetadataCache metadata, PeerNetwork peers) {
        this.metadata = metadata;
        this.peers = peers;
    }

    /** Serves the RPC on this broker. The sender has checked the request, so the handler refuses and never throws. */
    public <Q extends Message, R extends Message> void register(
            PeerRpc<Q, R> rpc, Function<Q, CompletableFuture<Outcome<R>>> handler) {
        peers.register(rpc, (scope, request) -> handler.apply(request));
    }

    /** Retries until the deadline. Completes on the call's loop. */
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> call(
            CallScope call, PeerRpc<Q, R> rpc, Q message, Route route, Deadline deadline) {
        PeerRequest<Q, R> request = rpc.request(message, CallScope.DEFAULT_TIMEOUT_MS);
        return call.retry(
                deadline,
                ErrorKind::isRetriable,
                () -> call.onLoop(route.brokerId())
                        .thenCompose(found -> found.then(
                                () -> attempt(call, found.value(), request, () -> leadsTo(route, found.value())))));
    }

    /** Gives a response from each leader of a coordinator's topic. Together they cover every partition exactly once. */
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<List<R>>> callAllLeaders(
            CallScope call, PeerRpc<Q, R> rpc, Q message, String topicName) {
        return call.retry(call.deadline(), ErrorKind::isRetriable, () -> {
            ClusterImage image = metadata.image();
            Topic topic = image.topic(topicName);
            PeerLeadership leadership = peers.leadershipOf(topicName, image);
            // Without the topic there is nothing to find, but a bad request is still refused.
            List<Integer> leaders = topic == null
                    ? List.of(metadata.nodeId())
                    : topic.partitions().stream()
                            .map(Partition::leader)
                            .distinct()
                            .toList();
            PeerRequest<Q, R> request =
                    rpc.request(message, CallScope.DEFAULT_TIMEOUT_MS).under(leadership);
            return Futures.map(leaders, id -> attempt(call, id, request, () -> peers.isCurrent(leadership)))
                    .thenApply(RequestRouter::allOrRefusal);
        });
    }

    private <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> attempt(
            CallScope call, int brokerId, PeerRequest<Q, R> request, BooleanSupplier isStillTarget) {
        return brokerId == Partition.NO_LEADER
                ? completedFuture(Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, "A partition has no leader"))
                : peers.call(call, brokerId, request, isStillTarget);
    }

    private static boolean leadsTo(Route route, int brokerId) {
        return route.brokerId()
                .thenApply(found -> found.isOk() && found.value() == brokerId)
                .getNow(false);
    }

    private static <R> Outcome<List<R>> allOrRefusal(List<Outcome<R>> outcomes) {
        for (Outcome<R> outcome : outcomes) {
            if (!outcome.isOk()) {
                return outcome.refusal();
            }
        }
        return Outcome.ok(outcomes.stream().map(Outcome::value).toList());
    }
}
