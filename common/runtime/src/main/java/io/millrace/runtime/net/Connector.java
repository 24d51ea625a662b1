package io.millrace.runtime.net;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.millrace.common.Address;
import io.millrace.net.LogRateLimiter;
import io.millrace.security.ClientSecurity;
import io.millrace.security.HandshakeFailures;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens gRPC channels to other nodes. Close the connector before its event loops stop: a channel uses the loops until
 * it has terminated, which may be well after it was shut down.
 */
public final class Connector implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Connector.class);
    private static final long CLOSE_TIMEOUT_SECONDS = 2;

    private final EventLoopGroup loops;
    private final ClientSecurity security;
    private final Optional<Integer> receiveBufferBytes;
    private final LogRateLimiter logLimiter = new LogRateLimiter(3);
    private final List<ManagedChannel> channels = new ArrayList<>();
    private boolean closed;

    public Connector(EventLoopGroup loops, ClientSecurity security) {
        this(loops, security, Optional.empty());
    }

    /** Without {@code receiveBufferBytes}, the kernel sizes SO_RCVBUF. */
    public Connector(EventLoopGroup loops, ClientSecurity security, Optional<Integer> receiveBufferBytes) {
        this.receiveBufferBytes = receiveBufferBytes;
        this.loops = loops;
        this.security = security;
    }

    public ClientSecurity security() {
        return security;
    }

    /** The reason, if the call failed in TLS, in SASL or for lack of permission; otherwise null. */
    public static @Nullable String authenticationFailureIn(Status status) {
        return Optional.ofNullable(HandshakeFailures.ofSasl(status.getCause()))
                .or(() -> Optional.ofNullable(HandshakeFailures.ofTls(status.getCause())))
                .orElse(status.getCode() == Status.Code.PERMISSION_DENIED ? status.getDescription() : null);
    }

    /** Logs an authentication failure. Callers retry silently, which would hide a wrong password or certificate. */
    public void onCallEnded(Address address, Status status) {
        String reason = Optional.ofNullable(authenticationFailureIn(status))
                .orElse(HandshakeFailures.ofUnavailableLogin(status.getCause()));
        if (reason != null && logLimiter.allowOne()) {
            LOG.error("This node cannot authenticate to the node at {}: {}", address, reason);
        } else {
            LOG.debug("A call to {} ended: {}", address, status);
        }
    }

    /** The caller shuts the channel down when it is done with it. After {@link #close}, calls on it fail at once. */
    public ManagedChannel connect(Address address) {
        return connect(address, OptionalInt.empty());
    }

    synchronized ManagedChannel connect(Address address, OptionalInt shard) {
        var builder = Transport.channelTo(address, loops, security, shard);
        receiveBufferBytes.ifPresent(bytes -> builder.withOption(ChannelOption.SO_RCVBUF, bytes));
        ManagedChannel channel = builder.build();
        if (closed) {
            return channel.shutdownNow();
        }
        channels.removeIf(ManagedChannel::isTerminated);
        channels.add(channel);
        return channel;
    }

    /** Blocks until every channel has terminated, so it must not run on one of the event loops. */
    @Override
    public void close() {
        List<ManagedChannel> open = markClosed();
        open.forEach(ManagedChannel::shutdownNow);
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(CLOSE_TIMEOUT_SECONDS);
        try {
            for (ManagedChannel channel : open) {
                channel.awaitTermination(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized List<ManagedChannel> markClosed() {
        closed = true;
        return List.copyOf(channels);
    }
}
