package io.millrace.node.listener;

import io.millrace.core.limits.AddressPermit;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.ConnectionSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.access.QuotaKind;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The first handler of a listener's server channel. It sets the socket options, and passes on only the connections that
 * {@link ConnectionLimits} admits, before any byte is read. It runs on the acceptor's thread.
 */
final class ConnectionGuard extends ChannelInboundHandlerAdapter {
    /** A connection that is over a limit has this long to authenticate as a broker and make its first call. */
    private static final long PROVISIONAL_MS = 5000;

    private static final int MAX_PROVISIONAL_PER_ADDRESS = 64;

    /** Bounds the file descriptors of connections that are over a limit. Further ones are closed at once. */
    private static final int MAX_OVER_LIMIT = 256;

    private final ConnectionLimits limits;
    private final ListenerAuthenticator authenticator;
    private final String name;
    private final AtomicInteger overLimit = new AtomicInteger();
    private final Map<InetAddress, Integer> provisional = new ConcurrentHashMap<>();
    private NodeConfig config;
    private int listenerRate;
    private int listenerMaxConnections;

    ConnectionGuard(ConnectionLimits limits, ListenerAuthenticator authenticator) {
        this.limits = limits;
        this.authenticator = authenticator;
        this.name = authenticator.listener().name();
        this.config = limits.config();
        readListenerLimits();
    }

    /** The listener's own {@code max.connections}. The node's limit applies to all its listeners together. */
    int maxConnections() {
        return listenerMaxConnections;
    }

    /** Runs before the bind. Connections inherit the receive buffer, which decides TCP's window scale at the handshake. */
    @Override
    public void handlerAdded(ChannelHandlerContext acceptor) {
        setOption(acceptor.channel(), ChannelOption.SO_BACKLOG, ConnectionSettings.LISTEN_BACKLOG);
        setOption(acceptor.channel(), ChannelOption.SO_RCVBUF, ConnectionSettings.RECEIVE_BUFFER_BYTES);
    }

    @Override
    public void channelRead(ChannelHandlerContext acceptor, Object accepted) {
        var connection = (Channel) accepted;
        if (!(connection.remoteAddress() instanceof InetSocketAddress caller)) {
            connection.unsafe().closeForcibly();
            return;
        }
        refresh();
        InetAddress address = caller.getAddress();
        var permit = new Permit(connection, address);
        int max = limits.maxConnections(address);
        int ipThrottleMs = 0;
        if (limits.acquire(address) > max) {
            permit.exceeded = ConnectionSettings.MAX_PER_IP.key();
        } else {
            ipThrottleMs = limits.takeIpRate(address);
            permit.exceeded = ipThrottleMs > 0 ? QuotaKind.CONNECTION_CREATION.key() : null;
        }
        if (permit.exceeded != null) {
            permit.stopCounting();
            if (max == 0 || !permit.tryProvisional(acceptor)) {
                permit.report();
                closeAfter(ipThrottleMs, acceptor, connection);
                return;
            }
        }
        // After the address's limits, so that an address which is refused cannot use up the others' rate.
        int throttleMs = limits.takeCreationRate(name, listenerRate);
        if (throttleMs == 0) {
            pass(acceptor, permit);
            return;
        }
        limits.onThrottled(ConnectionSettings.MAX_CREATION_RATE.key());
        acceptor.channel().config().setAutoRead(false);
        after(throttleMs, acceptor, connection, () -> {
            acceptor.channel().config().setAutoRead(true);
            pass(acceptor, permit);
        });
    }

    private void pass(ChannelHandlerContext acceptor, Permit permit) {
        Channel connection = permit.connection;
        if (acceptor.isRemoved()) {
            connection.unsafe().closeForcibly();
        } else {
            setOption(connection, ChannelOption.SO_SNDBUF, ConnectionSettings.SEND_BUFFER_BYTES);
            connection.attr(AddressPermit.KEY).set(permit);
            connection.closeFuture().addListener(closed -> permit.exempt());
            acceptor.fireChannelRead(connection);
        }
        if (!connection.isOpen()) {
            permit.exempt(); // A channel that is closed forcibly never completes its close future.
        }
    }

    /** As in Kafka, a connection over its address's rate is held first, which slows a client that retries at once. */
    private void closeAfter(int delayMs, ChannelHandlerContext acceptor, Channel connection) {
        if (delayMs == 0 || overLimit.get() >= MAX_OVER_LIMIT) {
            connection.unsafe().closeForcibly();
            return;
        }
        overLimit.incrementAndGet();
        after(delayMs, acceptor, connection, () -> {
            overLimit.decrementAndGet();
            connection.unsafe().closeForcibly();
        });
    }

    /** No loop owns the connection yet, so it is closed here if the acceptor stops first. */
    private static void after(int delayMs, ChannelHandlerContext acceptor, Channel connection, Runnable task) {
        acceptor.executor().schedule(task, delayMs, TimeUnit.MILLISECONDS).addListener(ended -> {
            if (ended.isCancelled()) {
                connection.unsafe().closeForcibly();
            }
        });
    }

    private void refresh() {
        limits.refresh();
        NodeConfig now = limits.config();
        if (!now.equals(config)) {
            config = now;
            readListenerLimits();
        }
    }

    private void readListenerLimits() {
        listenerRate = ConnectionSettings.limitOf(config, name, ConnectionSettings.MAX_CREATION_RATE);
        listenerMaxConnections = ConnectionSettings.limitOf(config, name, BrokerSettings.MAX_CONNECTIONS);
    }

    private void setOption(Channel channel, ChannelOption<Integer> option, Setting<Integer> setting) {
        ConnectionSettings.socketOption(config, setting)
                .ifPresent(value -> channel.config().setOption(option, value));
    }

    private final class Permit implements AddressPermit {
        private final Channel connection;
        private final InetAddress address;
        private final AtomicBoolean isCounted = new AtomicBoolean(true);
        private final AtomicBoolean isProvisional = new AtomicBoolean();

        /** The key of the limit that the connection is over. */
        private @Nullable String exceeded;

        Permit(Channel connection, InetAddress address) {
            this.connection = connection;
            this.address = address;
        }

        @Override
        public boolean isProvisional() {
            return isProvisional.get();
        }

        @Override
        public void exempt() {
            stopCounting();
            endProvisional();
        }

        @Override
        public void refuse() {
            ChannelHandlerContext first = connection.pipeline().firstContext();
            if (isProvisional() && first != null && connection.isRegistered() && connection.isOpen()) {
                report();
                first.close(); // Past gRPC's handlers, which would wait for the open calls.
            }
        }

        boolean tryProvisional(ChannelHandlerContext acceptor) {
            if (!name.equals(config.interBrokerListenerName())
                    || !limits.hasOtherBrokers()
                    || overLimit.get() >= MAX_OVER_LIMIT
                    || provisional.getOrDefault(address, 0) >= MAX_PROVISIONAL_PER_ADDRESS) {
                return false;
            }
            overLimit.incrementAndGet();
            provisional.merge(address, 1, Integer::sum);
            isProvisional.set(true);
            acceptor.executor().schedule(this::refuse, PROVISIONAL_MS, TimeUnit.MILLISECONDS);
            return true;
        }

        void stopCounting() {
            if (isCounted.get() && isCounted.getAndSet(false)) {
                limits.release(address);
            }
        }

        void report() {
            String limit = Objects.requireNonNull(exceeded);
            limits.onThrottled(limit);
            authenticator.logRejection(address.getHostAddress(), "its " + limit + " allows no further connection");
        }

        private void endProvisional() {
            if (isProvisional.get() && isProvisional.getAndSet(false)) {
                overLimit.decrementAndGet();
                provisional.computeIfPresent(address, (same, count) -> count == 1 ? null : count - 1);
            }
        }
    }
}
