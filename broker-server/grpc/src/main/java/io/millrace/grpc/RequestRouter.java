package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.grpc.Deadline;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.grpc.wire.PeerErrand;
import io.millrace.grpc.wire.PeerErrandResult;
import io.millrace.grpc.wire.PeerLeadership;
import io.millrace.grpc.wire.PeerServiceGrpc;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes errands to the broker that can run them, follows it through elections, and runs those that others bring. */
final class RequestRouter {
    /** Where an errand belongs just now. */
    interface Route {
        CompletableFuture<Outcome<Integer>> brokerId();
    }

    private final BrokerServer core;
    private final PeerChannels channels;

    /** Filled while the door is built, and only read after that. */
    private final Map<String, PeerRpc<?, ?>> byName = new HashMap<>();

    RequestRouter(BrokerServer core, PeerChannels channels) {
        this.core = core;
        this.channels = channels;
    }

    static boolean isRetriable(ErrorCode error) {
        return Statuses.awaitsCoordinator(error) || Statuses.awaitsLeader(error) || error == ErrorCode.LEADERSHIP_LOST;
    }

    <Q extends Message, R extends Message> PeerRpc<Q, R> define(
            Q request, Parser<R> replies, Function<Q, CompletableFuture<Outcome<R>>> work) {
        var rpc = new PeerRpc<>(request, replies, work);
        byName.put(rpc.name(), rpc);
        return rpc;
    }

    /** Tries until the call's deadline. Completes on the call's loop. */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> run(
            CallContext call, PeerRpc<Q, R> rpc, Q request, Route route) {
        return run(call, rpc, request, route, call.deadline());
    }

    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> run(
            CallContext call, PeerRpc<Q, R> rpc, Q request, Route route, Deadline deadline) {
        return call.retry(
                deadline,
                RequestRouter::isRetriable,
                () -> call.onLoop(route.brokerId()).thenCompose(found -> {
                    if (!found.isOk()) {
                        return completedFuture(found.refusal());
                    }
                    return found.value() == core.nodeId()
                            ? rpc.work().apply(request)
                            : forward(
                                    call,
                                    rpc,
                                    envelope(rpc, request),
                                    found.value(),
                                    () -> leadsTo(route, found.value()));
                }));
    }

    /** Gives a reply from each leader of a coordinators' topic. Together they cover every partition exactly once. */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<List<R>>> callAllLeaders(
            CallContext call, PeerRpc<Q, R> rpc, Q request, String topicName) {
        return call.retry(call.deadline(), RequestRouter::isRetriable, () -> {
            Topic topic = core.image().topic(topicName);
            PeerLeadership leadership = leadershipOf(topicName, topic);
            // Without the topic there is nothing to find, but a bad request is still refused.
            Stream<Integer> leaders = topic == null
                    ? Stream.of(core.nodeId())
                    : topic.partitions().stream().map(Partition::leader).distinct();
            var envelope = envelope(rpc, request).setLeadership(leadership);
            return CallContext.all(leaders.map(id -> id == core.nodeId()
                                    ? serve(envelope.build()).thenApply(rpc::read)
                                    : forward(call, rpc, envelope, id, () -> holds(leadership)))
                            .toList())
                    .thenApply(RequestRouter::allOrRefusal);
        });
    }

    /** One attempt at another broker, which no client's call is behind. */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> send(
            PeerRpc<Q, R> rpc, Q request, int brokerId, Loop loop, int timeoutMs) {
        RegisteredBroker broker = core.image().broker(brokerId);
        if (broker == null || !broker.isActive()) {
            return completedFuture(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Broker " + brokerId + " is down"));
        }
        return new ForwardedCall<>(brokerId, channels.to(broker), PeerServiceGrpc.getRunErrandMethod(), timeoutMs)
                .send(envelope(rpc, request).build(), loop, () -> core.image().isActive(brokerId))
                .thenApply(result -> result.flatMap(rpc::read));
    }

    /** Runs an errand here, and never forwards it. */
    CompletableFuture<PeerErrandResult> serve(PeerErrand envelope) {
        PeerRpc<?, ?> rpc = byName.get(envelope.getRequestType());
        if (rpc == null) {
            return completedFuture(resultOf(Outcome.refused(
                    ErrorCode.UNSUPPORTED_VERSION, "Broker " + core.nodeId() + " does not know this call")));
        }
        BooleanSupplier agrees = () -> !envelope.hasLeadership() || holds(envelope.getLeadership());
        boolean agreedBefore = agrees.getAsBoolean();
        return rpc.serve(envelope.getRequest())
                .thenApply(outcome -> resultOf(
                        agreedBefore && agrees.getAsBoolean()
                                ? outcome
                                : Outcome.refused(ErrorCode.NOT_COORDINATOR, "A coordinator is moving")));
    }

    private <R extends Message> CompletableFuture<Outcome<R>> forward(
            CallContext call,
            PeerRpc<?, R> rpc,
            PeerErrand.Builder envelope,
            int brokerId,
            BooleanSupplier stillLeads) {
        RegisteredBroker broker = core.image().broker(brokerId);
        if (broker == null) {
            return completedFuture(Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, "A partition has no leader"));
        }
        var forwarded = new ForwardedCall<>(
                brokerId, channels.to(broker), PeerServiceGrpc.getRunErrandMethod(), CallContext.DEFAULT_TIMEOUT_MS);
        return call.whileOpen(forwarded.send(envelope.build(), call.loop(), stillLeads))
                .thenApply(result -> result.flatMap(rpc::read));
    }

    private PeerErrand.Builder envelope(PeerRpc<?, ?> rpc, Message request) {
        return PeerErrand.newBuilder()
                .setClusterId(core.clusterId())
                .setRequestType(rpc.name())
                .setRequest(request.toByteString());
    }

    private boolean holds(PeerLeadership leadership) {
        return leadership.equals(
                leadershipOf(leadership.getTopic(), core.image().topic(leadership.getTopic())));
    }

    private static PeerLeadership leadershipOf(String name, @Nullable Topic topic) {
        long sum = topic == null
                ? -1
                : topic.partitions().stream().mapToLong(Partition::leaderEpoch).sum();
        return PeerLeadership.newBuilder().setTopic(name).setLeaderEpochSum(sum).build();
    }

    private static boolean leadsTo(Route route, int brokerId) {
        return route.brokerId()
                .thenApply(found -> found.isOk() && found.value() == brokerId)
                .getNow(false);
    }

    private static PeerErrandResult resultOf(Outcome<ByteString> outcome) {
        var result = PeerErrandResult.newBuilder();
        return (outcome.isOk() ? result.setReply(outcome.value()) : result.setRefusal(PeerMessages.encode(outcome)))
                .build();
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
