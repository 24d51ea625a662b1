package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Deadline;
import io.grpc.MethodDescriptor;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One client's event loop, connections and metadata, which the brokers keep current. Thread-safe. Its futures complete
 * on its loop, and fail with {@link MillraceException}.
 */
public final class ClusterClient implements AutoCloseable {
    private static final int MAX_OPEN_CALLS = 100_000;

    /** A broker in controlled shutdown gets this long after it is fenced to send its last responses. */
    private static final int FENCED_GRACE_MS = 100;

    private final CommonClientSettings settings;
    private final EventLoopGroup loops;
    private final EventLoop loop;
    private final ChannelPool channels;
    private final MetadataWatch watch;
    private final ConnectionFailures failures;
    private final Set<UnaryCall<?, ?>> calls = new LinkedHashSet<>();
    private final AtomicBoolean isClosed = new AtomicBoolean();
    private volatile Runnable metadataListener = () -> {};
    private volatile ClientMetadata metadata = ClientMetadata.EMPTY;

    public ClusterClient(CommonClientSettings settings) {
        this.settings = settings;
        this.failures = new ConnectionFailures(settings.bootstrap(), this::failCalls);
        this.loops = new MultiThreadIoEventLoopGroup(
                1, new DefaultThreadFactory("millrace-client", true), NioIoHandler.newFactory());
        this.loop = loops.next();
        this.channels = new ChannelPool(loops, settings);
        this.watch = new MetadataWatch(loop, channels, settings.bootstrap(), settings.rack(), new WatchListener());
        loop.execute(watch::start);
        loop.schedule(failures::onBootstrapTimeout, settings.bootstrapTimeoutMs(), MILLISECONDS);
    }

    public CommonClientSettings settings() {
        return settings;
    }

    public EventLoop loop() {
        return loop;
    }

    /** Runs the task on the loop. Returns false, and drops it, once the loop has stopped. */
    public boolean post(Runnable task) {
        try {
            loop.execute(task);
            return true;
        } catch (RejectedExecutionException stopped) {
            return false;
        }
    }

    public ClientMetadata metadata() {
        return metadata;
    }

    /** The listener runs on the loop, whenever the metadata or {@link #bootstrapFailure} has changed. */
    public void onMetadata(Runnable listener) {
        metadataListener = listener;
    }

    public void watch(Collection<String> topics) {
        post(() -> watch.add(topics));
    }

    public void unwatch(Collection<String> topics) {
        post(() -> watch.remove(topics));
    }

    /**
     * The leader if it can be reached, else the metadata broker, which forwards. Null if the partition has no leader.
     */
    public @Nullable BrokerAddress routeTo(TopicPartition partition) {
        ClientMetadata current = metadata;
        if (current.isDenied(partition.topic())) {
            return current.metadataBroker(); // That broker refuses with the authorization error.
        }
        BrokerAddress leader = current.leaderOf(partition);
        return leader != null && channels.isFailing(leader) ? current.metadataBroker() : leader;
    }

    /** Like {@link #routeTo}, but prefers a follower in this client's rack. That broker forwards what it cannot serve. */
    public @Nullable BrokerAddress routeReadTo(TopicPartition partition) {
        BrokerAddress follower = metadata.readReplicaOf(partition);
        return follower == null || channels.isFailing(follower) ? routeTo(partition) : follower;
    }

    /**
     * Set while authentication fails, or if no broker has ever answered and {@code bootstrap.timeout.ms} has passed.
     */
    public @Nullable MillraceException bootstrapFailure() {
        return failures.bootstrapFailure();
    }

    /** Why there is no metadata broker, when there is none. */
    public CallFailure lastFailure() {
        return failures.lastFailure();
    }

    /** Makes an idempotent call, which is retried after any retriable failure. */
    public <Q, R> CompletableFuture<R> call(MethodDescriptor<Q, R> method, Q request) {
        return call(method, request, settings.apiTimeoutMs());
    }

    public <Q, R> CompletableFuture<R> call(MethodDescriptor<Q, R> method, Q request, long timeoutMs) {
        return start(new UnaryCall.Plan<>(method, request, true, null, Deadline.after(timeoutMs, MILLISECONDS)));
    }

    /** Makes a call that is sent again only when it is known to have had no effect. */
    public <Q, R> CompletableFuture<R> callAtMostOnce(MethodDescriptor<Q, R> method, Q request) {
        return callAtMostOnce(method, request, settings.apiTimeoutMs());
    }

    public <Q, R> CompletableFuture<R> callAtMostOnce(MethodDescriptor<Q, R> method, Q request, long timeoutMs) {
        return start(new UnaryCall.Plan<>(method, request, false, null, Deadline.after(timeoutMs, MILLISECONDS)));
    }

    /** Makes an idempotent call that only one broker can answer. */
    public <Q, R> CompletableFuture<R> callAt(int brokerId, MethodDescriptor<Q, R> method, Q request) {
        return start(new UnaryCall.Plan<>(method, request, true, brokerId, apiDeadline()));
    }

    /** For streams. They fail when their broker is fenced. */
    public <Q, R> ClientCall<Q, R> newCall(BrokerAddress broker, MethodDescriptor<Q, R> method, CallOptions options) {
        return channels.newCall(broker, method, options);
    }

    public Deadline apiDeadline() {
        return Deadline.after(settings.apiTimeoutMs(), MILLISECONDS);
    }

    public boolean isClosed() {
        return isClosed.get();
    }

    /** Fails the open calls. Must not run on the loop. */
    @Override
    public void close() {
        if (isClosed.getAndSet(true)) {
            return;
        }
        loop.execute(() -> {
            watch.close();
            List.copyOf(calls).forEach(UnaryCall::abandon);
        });
        try {
            channels.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            loops.shutdownGracefully(0, 1, SECONDS);
        }
    }

    private <Q, R> CompletableFuture<R> start(UnaryCall.Plan<Q, R> plan) {
        var result = new CompletableFuture<R>();
        var call = new UnaryCall<>(this, plan, result);
        boolean isPosted = post(() -> {
            if (isClosed.get()) {
                call.abandon();
            } else if (calls.size() >= MAX_OPEN_CALLS) {
                result.completeExceptionally(new MillraceException(
                        "THROTTLING_QUOTA_EXCEEDED", "A client may have at most " + MAX_OPEN_CALLS + " calls open"));
            } else {
                calls.add(call);
                result.whenComplete((reply, failure) -> post(() -> calls.remove(call)));
                call.start();
            }
        });
        if (!isPosted) {
            call.abandon();
        }
        return result;
    }

    /** Each open call sees {@link #bootstrapFailure} when it proceeds. */
    private void failCalls() {
        List.copyOf(calls).forEach(UnaryCall::proceed);
        metadataListener.run();
    }

    private void dropIfStillGone(BrokerAddress broker) {
        if (!metadata.liveBrokers().containsValue(broker)) {
            channels.drop(broker);
        }
    }

    private final class WatchListener implements MetadataWatch.Listener {
        @Override
        public void onMetadata(ClientMetadata next, boolean isTrusted) {
            ClientMetadata before = metadata;
            metadata = next;
            before.liveBrokers().forEach((id, broker) -> {
                if (!next.liveBrokers().containsKey(id)) {
                    loop.schedule(() -> dropIfStillGone(broker), FENCED_GRACE_MS, MILLISECONDS);
                }
            });
            if (before.metadataBroker() != null) {
                failures.postponeWarning();
            }
            BrokerAddress metadataBroker = next.metadataBroker();
            if (metadataBroker != null && !metadataBroker.equals(before.metadataBroker())) {
                failures.onContact();
                for (UnaryCall<?, ?> call : List.copyOf(calls)) {
                    if (isTrusted) {
                        call.onNewMetadataBroker(metadataBroker);
                    }
                    call.proceed();
                }
            }
            metadataListener.run();
        }

        @Override
        public void onFailure(CallFailure failure) {
            failures.onFailure(failure, metadata.liveBrokers().size());
        }
    }
}
