package io.millrace.kafka.source;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.kafka.wire.Message;
import io.millrace.net.HostLookups;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.Transport;
import io.millrace.security.ClientSecurity;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client's connections to the brokers of a source. Kafka serves a connection's requests one after another, so each open
 * request has its own, and a write never waits behind a fetch. Use it only on its loop.
 */
final class SourceConnections {
    private static final int MAX_IDLE_PER_BROKER = 4;

    /** The files of a config that has failed are read again this often, and wrong credentials tried again. */
    private static final long RETRY_MS = 1000;

    private final EventLoop eventLoop;
    private final Loop loop;
    private final Executor io;
    private final Supplier<CompletableFuture<Outcome<ClientSecurity>>> security;
    private final Set<SourceConnection> all = new HashSet<>();
    private final Map<Address, Deque<SourceConnection>> idle = new HashMap<>();
    private Outcome<Done> lastLogin = Done.OK;
    private long lastLoginMs;
    private boolean isClosed;

    SourceConnections(
            EventLoop eventLoop,
            Loop loop,
            Executor io,
            Supplier<CompletableFuture<Outcome<ClientSecurity>>> security) {
        this.eventLoop = eventLoop;
        this.loop = loop;
        this.io = io;
        this.security = security;
    }

    /** The caller releases the frame. */
    <R> CompletableFuture<Outcome<SourceConnection.Received<R>>> send(
            Address broker, SourceApi<R> api, Message request, long timeoutMs) {
        return take(broker)
                .thenCompose(found -> found.then(() -> found.value()
                        .send(api, request, timeoutMs)
                        .whenComplete((response, failure) -> giveBack(found.value()))));
    }

    void close() {
        isClosed = true;
        idle.clear();
        List.copyOf(all).forEach(this::discard);
    }

    private CompletableFuture<Outcome<SourceConnection>> take(Address broker) {
        Deque<SourceConnection> ready = idle.getOrDefault(broker, new ArrayDeque<>(0));
        for (SourceConnection connection = ready.poll(); connection != null; connection = ready.poll()) {
            if (connection.isUsable(loop.nowMs())) {
                return completedFuture(Outcome.ok(connection));
            }
            discard(connection);
        }
        if (!lastLogin.isOk() && loop.nowMs() - lastLoginMs < RETRY_MS) {
            return completedFuture(notSent(lastLogin.message()));
        }
        return security.get()
                .thenComposeAsync(
                        loaded -> {
                            if (!loaded.isOk()) {
                                return completedFuture(onLoginFailed(loaded));
                            }
                            return HostLookups.resolve(broker.host(), broker.port(), io)
                                    .exceptionally(unknown -> List.of())
                                    .thenComposeAsync(
                                            found -> connect(
                                                    broker, found.iterator(), loaded.value(), "its name is unknown"),
                                            loop);
                        },
                        loop);
    }

    /** Tries each of the host's addresses. */
    private CompletableFuture<Outcome<SourceConnection>> connect(
            Address broker, Iterator<InetSocketAddress> addresses, ClientSecurity protection, String lastFailure) {
        if (isClosed || !addresses.hasNext()) {
            return completedFuture(notSent("The source at " + broker + " cannot be reached: "
                    + (isClosed ? "the link has changed" : lastFailure) + "."));
        }
        var connection = new SourceConnection(broker);
        var connected = new CompletableFuture<@Nullable Throwable>();
        all.add(connection);
        new Bootstrap()
                .group(eventLoop)
                .channelFactory((ChannelFactory<Channel>)
                        () -> protection.addTls(Transport.newChannel(), broker.host(), broker.port()))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Transport.CONNECT_TIMEOUT_MS)
                .option(ChannelOption.RECVBUF_ALLOCATOR, Transport.readSizes())
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(connection)
                .connect(addresses.next())
                .addListener(attempt -> connected.complete(attempt.cause()));
        return connected.thenCompose(failure -> {
            if (failure != null) {
                discard(connection);
                return connect(
                        broker,
                        addresses,
                        protection,
                        failure instanceof ConnectTimeoutException
                                ? "connecting has timed out"
                                : "the connection is refused");
            }
            return new SourceHandshake(connection, loop).run(protection.login()).thenApply(ready -> {
                if (ready.isOk()) {
                    return Outcome.ok(connection);
                }
                discard(connection);
                return ready.error() == ErrorCode.SASL_AUTHENTICATION_FAILED
                        ? onLoginFailed(ready)
                        : notSent(ready.message());
            });
        });
    }

    private <T> Outcome<T> onLoginFailed(Outcome<?> refusal) {
        lastLogin = refusal.refusal();
        lastLoginMs = loop.nowMs();
        return notSent(refusal.message());
    }

    private void giveBack(SourceConnection connection) {
        Deque<SourceConnection> ready = idle.computeIfAbsent(connection.address(), first -> new ArrayDeque<>());
        if (!isClosed && connection.isUsable(loop.nowMs()) && ready.size() < MAX_IDLE_PER_BROKER) {
            ready.push(connection);
        } else {
            discard(connection);
        }
    }

    private void discard(SourceConnection connection) {
        all.remove(connection);
        connection.close("is no longer asked, since the link has changed");
    }

    private static <T> Outcome<T> notSent(String reason) {
        return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, reason);
    }
}
