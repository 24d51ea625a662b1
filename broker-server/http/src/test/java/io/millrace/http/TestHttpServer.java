package io.millrace.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.NodeProbes;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.ListenerSecurity;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TestBrokerConfig;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterImage;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The HTTP front end of a controller, on a loopback port. Its listener takes SASL/PLAIN, and only admin has permissions. */
final class TestHttpServer implements AutoCloseable {
    final AtomicBoolean isReady = new AtomicBoolean(true);

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final int port;

    TestHttpServer() {
        NodeConfig config = config(Map.of());
        var probes = new NodeProbes(
                isReady::get,
                () -> false,
                () -> ClusterImage.EMPTY,
                new CachedMeasurement<>(TestHttpServer::unavailable),
                new CachedMeasurement<>(TestHttpServer::unavailable));
        var frontend = HttpFrontend.ofController(config, probes);
        var authenticator = new ListenerAuthenticator(
                new ListenerSecurity(config, "CLIENTS"), new Authorizer(config), () -> AccessRecord.build(List.of()));
        Channel server = new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        frontend.attach(channel.pipeline(), authenticator.open("127.0.0.1"));
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel();
        port = ((InetSocketAddress) server.localAddress()).getPort();
    }

    static NodeConfig config(Map<String, String> more) {
        var settings = new HashMap<>(more);
        settings.put("super.users", "User:admin");
        settings.putAll(
                Map.of(
                        "listeners",
                        "INTERNAL://127.0.0.1:9094,CLIENTS://127.0.0.1:9092",
                        "advertised.listeners",
                        "INTERNAL://127.0.0.1:9094,CLIENTS://broker.example.com:9092",
                        "inter.broker.listener.name",
                        "INTERNAL",
                        "listener.security.protocol.map",
                        "INTERNAL:PLAINTEXT,CLIENTS:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
                        "sasl.enabled.mechanisms",
                        "PLAIN",
                        "connection.failed.authentication.delay.ms",
                        "0",
                        "listener.name.clients.plain.sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required user_admin=\"secret\" user_guest=\"secret\";"));
        return TestBrokerConfig.with(settings);
    }

    /** Sends the text as it is, and returns all that the server sends until it closes the connection. */
    String exchange(String requests) throws IOException {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(requests.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    /** Sends one request, on a connection of its own. */
    String request(String methodAndPath, String... headers) throws IOException {
        return exchange(methodAndPath + " HTTP/1.1\r\nConnection: close\r\n"
                + Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining()) + "\r\n");
    }

    static String basic(String user, String password) {
        return "Authorization: Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private static <T> CompletableFuture<Outcome<T>> unavailable() {
        return completedFuture(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "Not measured."));
    }
}
