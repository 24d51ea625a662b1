package io.millrace.client.internal;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.millrace.client.MillraceException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One unary call, tried until it is answered or its time is up. Runs on the client's loop. */
final class UnaryCall<Q, R> {
    /**
     * @param isRepeatable whether it does no harm if it arrives twice
     * @param brokerId the one broker that can answer it, if it is not for any
     */
    record Plan<Q, R>(
            MethodDescriptor<Q, R> method,
            Q request,
            boolean isRepeatable,
            @Nullable Integer brokerId,
            Deadline deadline) {}

    private final ClusterClient link;
    private final Plan<Q, R> plan;
    private final CompletableFuture<R> result;
    /** Brokers of an older release, which lack the method. During an upgrade another broker may have it. */
    private final Set<BrokerAddress> lackMethod = new HashSet<>();

    private @Nullable Attempt attempt;
    private @Nullable CallFailure lastFailure;
    private boolean isBackingOff;
    private boolean mayHaveTakenEffect;

    UnaryCall(ClusterClient link, Plan<Q, R> plan, CompletableFuture<R> result) {
        this.link = link;
        this.plan = plan;
        this.result = result;
    }

    void start() {
        var timer = link.loop().schedule(this::onDeadline, plan.deadline().timeRemaining(NANOSECONDS), NANOSECONDS);
        result.whenComplete((reply, failure) -> timer.cancel(false));
        proceed();
    }

    /**
     * Abandons an idempotent attempt at the previous metadata broker, which may never respond, so that it is retried.
     */
    void onNewMetadataBroker(BrokerAddress metadataBroker) {
        if (attempt != null
                && plan.isRepeatable()
                && plan.brokerId() == null
                && !attempt.broker.equals(metadataBroker)) {
            attempt.call.cancel("it has fallen silent", null);
        }
    }

    void proceed() {
        if (attempt != null || isBackingOff || result.isDone()) {
            return;
        }
        ClientMetadata metadata = link.metadata();
        MillraceException unreachable = link.bootstrapFailure();
        BrokerAddress broker = plan.brokerId() == null
                ? metadata.metadataBroker()
                : metadata.liveBrokers().get(plan.brokerId());
        if (unreachable != null) {
            result.completeExceptionally(unreachable);
        } else if (broker != null && lackMethod.contains(broker)) {
            sendToAnother(metadata);
        } else if (broker != null) {
            send(broker);
        } else if (metadata.metadataBroker() != null) {
            result.completeExceptionally(new MillraceException(
                    "BROKER_NOT_AVAILABLE",
                    "Broker " + plan.brokerId() + " is not live; these are: "
                            + metadata.liveBrokers().keySet(),
                    mayHaveTakenEffect,
                    null));
        }
    }

    void abandon() {
        result.completeExceptionally(new MillraceException(
                MillraceException.ABANDONED, "The client was closed", mayHaveTakenEffect || attempt != null, null));
    }

    private void sendToAnother(ClientMetadata metadata) {
        Optional<BrokerAddress> other = metadata.liveBrokers().values().stream()
                .filter(broker -> plan.brokerId() == null && !lackMethod.contains(broker))
                .findFirst();
        String asked = plan.brokerId() == null ? "Every live broker" : "Broker " + plan.brokerId();
        other.ifPresentOrElse(
                this::send,
                () -> result.completeExceptionally(new MillraceException(
                        "UNSUPPORTED_VERSION",
                        asked + " runs an older release, which lacks "
                                + plan.method().getBareMethodName(),
                        mayHaveTakenEffect,
                        null)));
    }

    private void send(BrokerAddress broker) {
        Deadline deadline = plan.isRepeatable()
                ? plan.deadline().minimum(Deadline.after(link.settings().requestTimeoutMs(), MILLISECONDS))
                : plan.deadline();
        var started = new Attempt(
                broker,
                link.newCall(
                        broker,
                        plan.method(),
                        CallOptions.DEFAULT.withDeadline(deadline).withExecutor(link.loop())));
        attempt = started;
        SingleRequest.send(started.call, plan.request(), started);
    }

    private void onFailure(CallFailure failure) {
        mayHaveTakenEffect |= failure.mayHaveTakenEffect();
        // Keep a broker's error over the time-out of a last attempt that had little time left.
        if (lastFailure == null
                || !lastFailure.isRefusal()
                || failure.isRefusal()
                || !plan.deadline().isExpired()) {
            lastFailure = failure;
        }
        if (!failure.isRetriable() || (mayHaveTakenEffect && !plan.isRepeatable())) {
            result.completeExceptionally(failure.toException(mayHaveTakenEffect));
        } else if (plan.deadline().isExpired()) {
            onDeadline();
        } else {
            isBackingOff = true;
            link.loop()
                    .schedule(
                            () -> {
                                isBackingOff = false;
                                proceed();
                            },
                            link.settings().retryBackoffMs(),
                            MILLISECONDS);
        }
    }

    /** An attempt in flight has the same deadline, and fails the call itself. */
    private void onDeadline() {
        if (attempt == null) {
            result.completeExceptionally(
                    requireNonNullElseGet(lastFailure, link::lastFailure).toException(mayHaveTakenEffect));
        }
    }

    private final class Attempt extends ClientCall.Listener<R> {
        final BrokerAddress broker;
        final ClientCall<Q, R> call;

        Attempt(BrokerAddress broker, ClientCall<Q, R> call) {
            this.broker = broker;
            this.call = call;
        }

        @Override
        public void onMessage(R reply) {
            result.complete(reply);
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            attempt = null;
            if (status.getCode() == Status.Code.UNIMPLEMENTED) {
                lackMethod.add(broker);
                proceed();
            } else if (!result.isDone()) {
                onFailure(CallFailure.of(broker, status, trailers));
            }
        }
    }
}
