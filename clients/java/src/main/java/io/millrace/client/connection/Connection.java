package io.millrace.client.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.CallOptions;
import io.grpc.Deadline;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.DescribeClusterResponse;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Talks to one broker at a time, since any broker serves any call, and moves on to the next when that one fails. It
 * learns the rest of the cluster from the first that answers. For one thread; calls throw {@link CallFailedException}.
 */
public final class Connection implements AutoCloseable {
    private static final int MAX_REPLY_BYTES = 128 << 20;
    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

    /** How long a broker that has frozen holds up a call that can be sent elsewhere. */
    private static final Duration ATTEMPT_TIMEOUT = Duration.ofSeconds(5);

    /** A mistyped address should fail sooner than a cluster that is busy with an election. */
    private static final Duration FIRST_CONTACT_TIMEOUT = Duration.ofSeconds(6);

    private final List<BrokerAddress> brokers;
    private final Duration timeout;
    private int current;
    private @Nullable ManagedChannel channel;
    private boolean hasReachedCluster;

    /** @param timeout how long each call may take, with its retries */
    public Connection(List<BrokerAddress> bootstrap, Duration timeout) {
        this.brokers = new ArrayList<>(bootstrap);
        this.timeout = timeout;
    }

    /** Makes a call that does no harm if it arrives twice. */
    public <Q, R> R call(MethodDescriptor<Q, R> method, Q request) {
        return callUntilAnswered(method, request, true);
    }

    /** Makes a call that is sent again only when it is known to have had no effect. */
    public <Q, R> R callAtMostOnce(MethodDescriptor<Q, R> method, Q request) {
        return callUntilAnswered(method, request, false);
    }

    /** Starts a stream of replies from the current broker. It fails when the connection moves on. */
    public <Q, R> Replies<R> stream(MethodDescriptor<Q, R> method, Q request) {
        ManagedChannel greeted = connect(deadlineAfter(timeout));
        return Replies.start(brokers.get(current), greeted.newCall(method, CallOptions.DEFAULT), request);
    }

    /** Leaves the current broker, after a pause that keeps retries from spinning. */
    public void moveOn() {
        close();
        current = (current + 1) % brokers.size();
        LockSupport.parkNanos(RETRY_PAUSE.toNanos());
    }

    @Override
    public void close() {
        if (channel != null) {
            channel.shutdownNow();
            channel = null;
        }
    }

    private <Q, R> R callUntilAnswered(MethodDescriptor<Q, R> method, Q request, boolean isRepeatable) {
        Deadline deadline = deadlineAfter(timeout);
        while (true) {
            ManagedChannel greeted = connect(deadline);
            try {
                return attempt(greeted, method, request, deadlineAfter(isRepeatable ? ATTEMPT_TIMEOUT : timeout));
            } catch (CallFailedException failure) {
                if (!failure.isPassing() || !(isRepeatable || failure.hadNoEffect()) || deadline.isExpired()) {
                    throw failure;
                }
                moveOn();
            }
        }
    }

    /** Returns a channel to a broker that has answered, so that no call is spent on one that is down. */
    private ManagedChannel connect(Deadline deadline) {
        Deadline patience = hasReachedCluster ? deadline : deadline.minimum(deadlineAfter(FIRST_CONTACT_TIMEOUT));
        for (int attempts = 1; ; attempts++) {
            try {
                return channel == null ? greet() : channel;
            } catch (CallFailedException failure) {
                if (failure.isRefusal()) {
                    patience = deadline; // The address is right, and the broker is starting.
                }
                if (patience.isExpired() && attempts >= brokers.size()) {
                    close();
                    throw failure.isRefusal() ? failure : failure.withAdvice("Is a Millrace broker running there?");
                }
                moveOn();
            }
        }
    }

    private ManagedChannel greet() {
        BrokerAddress broker = brokers.get(current);
        channel = NettyChannelBuilder.forAddress(
                        new InetSocketAddress(broker.host(), broker.port()), InsecureChannelCredentials.create())
                .directExecutor()
                .disableRetry()
                .maxInboundMessageSize(MAX_REPLY_BYTES)
                .build();
        ManagedChannel opened = channel;
        DescribeClusterResponse cluster = attempt(
                opened,
                AdminServiceGrpc.getDescribeClusterMethod(),
                DescribeClusterRequest.getDefaultInstance(),
                deadlineAfter(FIRST_CONTACT_TIMEOUT));
        hasReachedCluster = true;
        for (BrokerDescription each : cluster.getBrokersList()) {
            var address = new BrokerAddress(each.getHost(), each.getPort());
            if (!brokers.contains(address)) {
                brokers.add(address);
            }
        }
        return opened;
    }

    private <Q, R> R attempt(ManagedChannel over, MethodDescriptor<Q, R> method, Q request, Deadline deadline) {
        try {
            return ClientCalls.blockingUnaryCall(over, method, CallOptions.DEFAULT.withDeadline(deadline), request);
        } catch (StatusRuntimeException e) {
            throw CallFailedException.of(brokers.get(current), e.getStatus(), e.getTrailers());
        }
    }

    private static Deadline deadlineAfter(Duration duration) {
        return Deadline.after(duration.toMillis(), MILLISECONDS);
    }
}
