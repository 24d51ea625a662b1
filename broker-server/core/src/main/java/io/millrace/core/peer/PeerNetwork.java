package io.millrace.core.peer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.proto.PeerErrand;
import io.millrace.core.peer.proto.PeerErrandResult;
import io.millrace.core.peer.proto.PeerLeadership;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls a handler on any broker, this one included, and serves other brokers' calls. It checks no ACLs: the broker that a
 * client has called does that, and only nodes reach the transport. Thread-safe.
 */
public final class PeerNetwork {
    private static final int WATCH_INTERVAL_MS = 200;

    /** Answers from this broker's own partitions and coordinators, and never forwards again. */
    public interface Handler<Q, R> {
        CompletableFuture<Outcome<R>> serve(CallScope scope, Q request);
    }

    private record Registration<Q extends Message, R extends Message>(PeerRpc<Q, R> rpc, Handler<Q, R> handler) {}

    private final MetadataCache metadata;
    private final PeerTransport transport;
    private final ClientMemory.Account account;

    /** Filled while the broker is wired, and only read after that. */
    private final Map<String, Registration<?, ?>> registrations = new HashMap<>();

    public PeerNetwork(MetadataCache metadata, PeerTransport transport, ClientMemory memory) {
        this.metadata = metadata;
        this.transport = transport;
        this.account = memory.unownedAccount();
    }

    public <Q extends Message, R extends Message> void register(PeerRpc<Q, R> rpc, Handler<Q, R> handler) {
        Invariants.check(
                registrations.put(rpc.name(), new Registration<>(rpc, handler)) == null,
                () -> rpc.name() + " has two handlers");
    }

    /** For a call that the broker makes or serves on its own behalf. */
    public CallScope backgroundScope(Loop loop) {
        return CallScope.background(loop, account);
    }

    /**
     * Makes one attempt. Call it on the scope's loop; it completes on any thread.
     *
     * @param isStillTarget turns false when the work has moved to another broker. A frozen broker would otherwise hold the
     *     call until it times out.
     */
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> call(
            CallScope scope, int brokerId, PeerRequest<Q, R> request, BooleanSupplier isStillTarget) {
        Invariants.check(scope.loop().inLoop(), "A broker is called off the call's loop");
        if (brokerId == metadata.nodeId()) {
            return underLeadership(request.leadership(), () -> serve(scope, request.rpc(), request.message()));
        }
        RegisteredBroker broker = metadata.image().broker(brokerId);
        if (broker == null) {
            return completedFuture(PeerTransport.notSent(brokerId, "it is not registered"));
        }
        CompletableFuture<Outcome<R>> result = transport.send(scope.loop(), broker, request);
        new Watch<>(scope.loop(), brokerId, scope.after(request.maxWaitMs()), isStillTarget, result).start();
        return scope.whileOpen(result);
    }

    /** Runs the handler of this broker. */
    @SuppressWarnings("unchecked") // An RPC's name stands for its types.
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> serve(
            CallScope scope, PeerRpc<Q, R> rpc, Q request) {
        var registration = (Registration<Q, R>) registrations.get(rpc.name());
        return registration == null
                ? completedFuture(unknownRpc())
                : registration.handler().serve(scope, request);
    }

    public CompletableFuture<PeerErrandResult> serveEnvelope(CallScope scope, PeerErrand envelope) {
        Registration<?, ?> registration = registrations.get(envelope.getRequestType());
        CompletableFuture<Outcome<ByteString>> response = registration == null
                ? completedFuture(unknownRpc())
                : underLeadership(
                        envelope.hasLeadership() ? envelope.getLeadership() : null,
                        () -> serveBytes(scope, registration, envelope.getRequest()));
        return response.thenApply(outcome -> outcome.isOk()
                ? PeerErrandResult.newBuilder().setReply(outcome.value()).build()
                : PeerErrandResult.newBuilder()
                        .setRefusal(PeerMessages.encode(outcome))
                        .build());
    }

    /** Who leads the topic's partitions, as this broker knows it. The sum of their leader epochs grows with any election. */
    public PeerLeadership leadershipOf(String topicName, ClusterImage image) {
        Topic topic = image.topic(topicName);
        long sum = topic == null
                ? -1
                : topic.partitions().stream().mapToLong(Partition::leaderEpoch).sum();
        return PeerLeadership.newBuilder()
                .setTopic(topicName)
                .setLeaderEpochSum(sum)
                .build();
    }

    public boolean isCurrent(PeerLeadership leadership) {
        return leadership.equals(leadershipOf(leadership.getTopic(), metadata.image()));
    }

    private static <Q extends Message, R extends Message> CompletableFuture<Outcome<ByteString>> serveBytes(
            CallScope scope, Registration<Q, R> registration, ByteString bytes) {
        Outcome<Q> request = registration.rpc().parseRequest(bytes);
        return request.then(() -> registration.handler().serve(scope, request.value()))
                .thenApply(outcome -> outcome.map(Message::toByteString));
    }

    private <T> CompletableFuture<Outcome<T>> underLeadership(
            @Nullable PeerLeadership expected, Supplier<CompletableFuture<Outcome<T>>> work) {
        if (expected == null) {
            return work.get();
        }
        boolean wasCurrent = isCurrent(expected);
        return work.get()
                .thenApply(outcome -> wasCurrent && isCurrent(expected)
                        ? outcome
                        : Outcome.refused(ErrorCode.NOT_COORDINATOR, "A coordinator is moving"));
    }

    private <T> Outcome<T> unknownRpc() {
        return Outcome.refused(
                ErrorCode.UNSUPPORTED_VERSION, "Broker " + metadata.nodeId() + " does not know this call");
    }

    /** Abandons a request that has timed out, or whose broker is no longer the one to ask. */
    private static final class Watch<R> {
        private final Loop loop;
        private final int brokerId;
        private final Deadline deadline;
        private final BooleanSupplier isStillTarget;
        private final CompletableFuture<Outcome<R>> result;
        private final DeadlineTimer timer;

        Watch(
                Loop loop,
                int brokerId,
                Deadline deadline,
                BooleanSupplier isStillTarget,
                CompletableFuture<Outcome<R>> result) {
            this.loop = loop;
            this.brokerId = brokerId;
            this.deadline = deadline;
            this.isStillTarget = isStillTarget;
            this.result = result;
            this.timer = new DeadlineTimer(loop, this::check);
        }

        void start() {
            timer.set(WATCH_INTERVAL_MS);
            result.whenCompleteAsync((outcome, cancellation) -> timer.close(), loop);
        }

        private void check() {
            if (!isStillTarget.getAsBoolean()) {
                result.complete(PeerTransport.noAnswer(brokerId, "it no longer leads"));
            } else if (deadline.isExpired()) {
                result.complete(PeerTransport.noAnswer(brokerId, "timed out"));
            } else {
                timer.set(WATCH_INTERVAL_MS);
            }
        }
    }
}
